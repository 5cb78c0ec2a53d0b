% Reads the files `clauses` and `queries` as data, and prints the ground answers to the queries.
% No directive is run, and a query is called only if the sandbox finds it free of side effects.
:- use_module(library(sandbox)).

main :-
    set_stream(user_output, encoding(utf8)),
    set_module(background:base(system)),
    each_term(clauses, add),
    each_term(queries, answer).

each_term(File, Action) :-
    open(File, read, Stream, [encoding(utf8)]),
    repeat,
    read_term(Stream, Term, [syntax_errors(quiet)]),
    (   Term == end_of_file
    ->  !
    ;   catch(call(Action, Term), _, true),
        fail
    ).

add(Clause) :-
    (   Clause = (Head :- _) -> true ; Head = Clause ),
    Head \= _:_,
    assertz(background:Clause).

answer(query(Name, Arity, Bound, Inputs)) :-
    functor(Goal, Name, Arity),
    safe_goal(background:Goal),
    call_with_inference_limit(findall(Goal, solution(Goal, Bound, Inputs), Found), 20 000 000, Result),
    Result \== inference_limit_exceeded,
    sort(Found, Answers),
    forall(member(Answer, Answers), format("~W.~n", [Answer, [quoted(true), ignore_ops(true)]])).

solution(Goal, Bound, Inputs) :-
    (   Inputs == [] -> true ; arg(Bound, Goal, Input), member(Input, Inputs) ),
    background:Goal,
    ground(Goal).
