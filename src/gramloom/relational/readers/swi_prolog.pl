% Reads the files `declarations`, `clauses` and `queries` as data. It prints the ground answers to each query,
% or `:- failed(Name, Arity, Cause)` where they cannot all be had.
% No directive is run, and a query is called only if the sandbox finds it free of side effects.
:- use_module(library(sandbox)).

main :-
    set_stream(user_output, encoding(utf8)),
    set_module(background:base(system)),
    op(500, fy, background:(#)),
    each_term(declarations, declare),
    each_term(clauses, add),
    each_term(queries, answer).

each_term(File, Action) :-
    open(File, read, Stream, [encoding(utf8)]),
    repeat,
    catch(read_term(Stream, Term, [module(background)]), _, fail),
    (   Term == end_of_file
    ->  !
    ;   catch(call(Action, Term), _, true),
        fail
    ).

declare(op(Priority, Type, Names)) :- op(Priority, Type, background:Names).
declare(double_quotes(Reading)) :- set_prolog_flag(background:double_quotes, Reading).
declare(dynamic(Name, Arity)) :- atom(Name), dynamic(background:Name/Arity).
declare(table(Name, Modes)) :-
    atom(Name),
    forall(member(Mode, Modes), ( var(Mode) ; memberchk(Mode, [min, max, first, last, sum]) )),
    Head =.. [Name|Modes],
    table(background:Head).

% A rule comes as text, so that one which cannot be read makes its predicate raise an error, and is not lost.
add(fact(Fact)) :- add_clause(Fact).
add(rule(Name, Arity, Text)) :-
    catch(add_rule(Text), error(Error, _), spoil(Name, Arity, Error)).

add_rule(Text) :-
    term_string(Term, Text, [module(background)]),
    (   Term = (_ --> _) -> dcg_translate_rule(Term, Clause) ; Clause = Term ),
    add_clause(Clause).

add_clause(Clause) :-
    (   ( Clause = (Head :- _) ; Clause = (Head, _ => _) ; Clause = (Head => _) ) -> true ; Head = Clause ),
    Head \= _:_,
    assertz(background:Clause).

spoil(Name, Arity, Error) :-
    functor(Head, Name, Arity),
    asserta(background:(Head :- throw(Error))).

answer(query(Name, Arity, Bound, Inputs)) :-
    catch(solutions(Name, Arity, Bound, Inputs), Error, failed(Name, Arity, Error)).

solutions(Name, Arity, Bound, Inputs) :-
    functor(Goal, Name, Arity),
    safe_goal(background:Goal),
    call_with_inference_limit(all(Goal, Bound, Inputs, Found), 20 000 000, Result),
    (   Result == inference_limit_exceeded -> throw(endless) ; true ),
    sort(Found, Answers),
    forall(member(Answer, Answers), format("~W.~n", [Answer, [quoted(true), ignore_ops(true)]])).

% An argument of no known type is left open if that gives ground answers, and else takes every constant.
all(Goal, _, any(_), Found) :-
    catch(findall(Goal, background:Goal, Found), error(instantiation_error, _), fail),
    Found \== [],
    ground(Found),
    !.
all(Goal, Bound, Inputs, Found) :-
    arg(1, Inputs, Constants),
    findall(Goal, (arg(Bound, Goal, Input), member(Input, Constants), solution(Inputs, Goal)), Found),
    (   ground(Found) -> true ; throw(error(instantiation_error, _)) ).

solution(typed(_), Goal) :- background:Goal.
solution(any(_), Goal) :- catch(background:Goal, error(type_error(_, _), _), fail).

failed(Name, Arity, Error) :-
    cause(Error, Cause),
    format(":- ~q.~n", [failed(Name, Arity, Cause)]).

cause(endless, 'do not end') :- !.
cause(error(resource_error(_), _), 'do not end') :- !.
cause(error(instantiation_error, _), 'leave an argument open') :- !.
cause(error(permission_error(_, _, _), _), 'may have side effects') :- !.
cause(error(existence_error(_, What), _), Cause) :-
    !,
    strip_module(What, _, Goal),
    (   Goal = Name/_ -> true ; functor(Goal, Name, _) ),
    format(atom(Cause), 'call ~w, which is not defined', [Name]).
cause(Error, Cause) :-
    (   Error = error(Kind, _) -> true ; Kind = Error ),
    format(atom(Cause), 'raise ~q', [Kind]).
