"""The equations of the Feynman Lectures that Udrescu and Tegmark (2020) chose, and Strogatz's systems of two ODEs as
La Cava et al. (2016) did. Each is a formula, and the ranges of those variables that do not lie between 1 and 5.

Defaults were chosen on DEVELOPMENT, every other one of them. REPORTED has the rest.
"""

import re

_LAWS = """
I.6.2a    exp(-t**2/2)/sqrt(2*pi); t 1 3
I.6.2     exp(-(t/s)**2/2)/(sqrt(2*pi)*s); t 1 3, s 1 3
I.6.2b    exp(-((t-u)/s)**2/2)/(sqrt(2*pi)*s); t 1 3, u 1 3, s 1 3
I.8.14    sqrt((b-a)**2+(d-c)**2)
I.9.18    G*m*n/((b-a)**2+(d-c)**2+(f-e)**2); G 1 2, m 1 2, n 1 2, a 3 4, b 1 2, c 3 4, d 1 2, e 3 4, f 1 2
I.10.7    m/sqrt(1-v**2/c**2); v 1 2, c 3 10
I.11.19   a*b+c*d+e*f
I.12.1    m*N
I.12.2    p*q/(4*pi*e*r**2)
I.12.4    q/(4*pi*e*r**2)
I.12.5    q*E
I.12.11   q*(E+B*v*sin(t))
I.13.4    m*(v**2+u**2+w**2)/2
I.13.12   G*m*n*(1/s-1/r)
I.14.3    m*g*z
I.14.4    k*d**2/2
I.15.3x   (d-u*t)/sqrt(1-u**2/c**2); d 5 10, u 1 2, c 3 20, t 1 2
I.15.3t   (t-u*d/c**2)/sqrt(1-u**2/c**2); c 3 10, u 1 2
I.15.10   m*v/sqrt(1-v**2/c**2); v 1 2, c 3 10
I.16.6    (u+v)/(1+u*v/c**2)
I.18.4    (m*r+n*s)/(m+n)
I.18.12   r*F*sin(t); t 0 5
I.18.14   m*r*v*sin(t)
I.24.6    m*(w**2+v**2)*d**2/4; m 1 3, w 1 3, v 1 3, d 1 3
I.25.13   q/C
I.26.2    arcsin(n*sin(t)); n 0 1
I.27.6    1/(1/d+n/e)
I.29.4    w/c; w 1 10, c 1 10
I.29.16   sqrt(a**2+b**2-2*a*b*cos(t-u))
I.30.3    I*sin(n*t/2)**2/sin(t/2)**2
I.30.5    arcsin(l/(n*d)); l 1 2, d 2 5
I.32.5    q**2*a**2/(6*pi*e*c**3)
I.32.17   e*c*E**2/2*8*pi*r**2/3*w**4/(w**2-v**2)**2; e 1 2, c 1 2, E 1 2, r 1 2, w 1 2, v 3 5
I.34.8    q*v*B/p
I.34.10   w/(1-v/c); c 3 10, v 1 2
I.34.14   (1+v/c)/sqrt(1-v**2/c**2)*w; c 3 10, v 1 2
I.34.27   h/(2*pi)*w
I.37.4    I+J+2*sqrt(I*J)*cos(d)
I.38.12   4*pi*e*(h/(2*pi))**2/(m*q**2)
I.39.10   3/2*p*V
I.39.11   p*V/(g-1); g 2 5
I.39.22   n*k*T/V
I.40.1    n*exp(-m*g*d/(k*T))
I.41.16   h/(2*pi)*w**3/(pi**2*c**2*(exp(h/(2*pi)*w/(k*T))-1))
I.43.16   m*q*V/d
I.43.31   m*k*T
I.43.43   k*v/((g-1)*A); g 2 5
I.44.4    n*k*T*log(W/V)
I.47.23   sqrt(g*p/r)
I.48.20   m*c**2/sqrt(1-v**2/c**2); v 1 2, c 3 10
I.50.26   d*(cos(w*t)+a*cos(w*t)**2); d 1 3, w 1 3, t 1 3, a 1 3
II.2.42   k*(U-T)*A/d
II.3.24   P/(4*pi*r**2)
II.4.23   q/(4*pi*e*r)
II.6.11   p*cos(t)/(4*pi*e*r**2); e 1 3, p 1 3, t 1 3, r 1 3
II.6.15a  p/(4*pi*e)*3*z/r**5*sqrt(a**2+b**2); e 1 3, p 1 3, r 1 3, a 1 3, b 1 3, z 1 3
II.6.15b  p/(4*pi*e)*3*cos(t)*sin(t)/r**3; e 1 3, p 1 3, t 1 3, r 1 3
II.8.7    3/5*q**2/(4*pi*e*d)
II.8.31   e*E**2/2
II.10.9   s/e/(1+c)
II.11.3   q*E/(m*(v**2-w**2)); q 1 3, E 1 3, m 1 3, v 3 5, w 1 2
II.11.17  n*(1+p*E*cos(t)/(k*T)); n 1 3, k 1 3, T 1 3, t 1 3, p 1 3, E 1 3
II.11.20  n*p**2*E/(3*k*T)
II.11.27  n*a/(1-n*a/3)*e*E; n 0 1, a 0 1, e 1 2, E 1 2
II.11.28  1+n*a/(1-n*a/3); n 0 1, a 0 1
II.13.17  2*I/(4*pi*e*c**2*r)
II.13.23  r/sqrt(1-v**2/c**2); v 1 2, c 3 10
II.13.34  r*v/sqrt(1-v**2/c**2); v 1 2, c 3 10
II.15.4   -m*B*cos(t)
II.15.5   -p*E*cos(t)
II.21.32  q/(4*pi*e*r*(1-v/c)); v 1 2, c 3 10
II.24.17  sqrt(w**2/c**2-pi**2/d**2); w 4 6, c 1 2, d 2 4
II.27.16  e*c*E**2
II.27.18  e*E**2
II.34.2a  q*v/(2*pi*r)
II.34.2   q*v*r/2
II.34.11  g*q*B/(2*m)
II.34.29a q*h/(4*pi*m)
II.34.29b g*m*B*J/(h/(2*pi))
II.35.18  n/(exp(m*B/(k*T))+exp(-m*B/(k*T))); n 1 3, k 1 3, T 1 3, m 1 3, B 1 3
II.35.21  n*m*tanh(m*B/(k*T))
II.36.38  m*H/(k*T)+m*a/(e*c**2*k*T)*M; m 1 3, H 1 3, k 1 3, T 1 3, a 1 3, e 1 3, c 1 3, M 1 3
II.37.1   m*(1+c)*B
II.38.3   Y*A*z/d
II.38.14  Y/(2*(1+s))
III.4.32  1/(exp(h/(2*pi)*w/(k*T))-1)
III.4.33  h/(2*pi)*w/(exp(h/(2*pi)*w/(k*T))-1)
III.7.38  2*m*B/(h/(2*pi))
III.8.54  sin(E*t/(h/(2*pi)))**2; E 1 2, t 1 2, h 1 4
III.9.52  p*E*t/(h/(2*pi))*sin((w-v)*t/2)**2/((w-v)*t/2)**2; p 1 3, E 1 3, t 1 3, h 1 3
III.10.19 m*sqrt(A**2+B**2+C**2)
III.12.43 n*h/(2*pi)
III.13.18 2*E*d**2*k/(h/(2*pi))
III.14.14 I*(exp(q*V/(k*T))-1); q 1 2, V 1 2, k 1 2, T 1 2
III.15.12 2*U*(1-cos(k*d))
III.15.14 (h/(2*pi))**2/(2*E*d**2)
III.15.27 2*pi*a/(n*d)
III.17.37 b*(1+a*cos(t))
III.19.51 -m*q**4/(2*(4*pi*e)**2*(h/(2*pi))**2*n**2)
III.21.20 -r*q*A/m
bacres1   20-u-u*v/(1+0.5*u**2); u 3 15, v 10 60
bacres2   10-u*v/(1+0.5*u**2); u 3 15, v 10 60
barmag1   0.5*sin(u-v)-sin(u); u 0 6, v 0 6
barmag2   0.5*sin(v-u)-sin(v); u 0 6, v 0 6
glider1   -0.05*u**2-sin(v); u 0.3 5, v -3 9
glider2   u-cos(v)/u; u 0.3 5, v -3 9
lv1       3*u-2*u*v-u**2; u 0 5, v 0 3
lv2       2*v-u*v-v**2; u 0 5, v 0 3
predprey1 u*(4-u-v/(1+u)); u 0 6, v 2 12
predprey2 v*(u/(1+u)-0.075*v); u 0 6, v 2 12
shear1    cos(u)*cos(v)/sin(v); u -3 3, v -3 3
shear2    (cos(v)**2+0.1*sin(v)**2)*sin(u); u -3 3, v -3 3
vdp1      10*(v-(u**3-u)/3); u -2 2, v -1 1
vdp2      -u/10; u -2 2, v -1 1
"""


def _law(line):
    name, rest = line.split(maxsplit=1)
    formula, _, ranges = rest.partition(";")
    given = {
        words[0]: (float(words[1]), float(words[2])) for each in ranges.split(",") if (words := each.split())
    }
    return name, (formula, dict.fromkeys(re.findall(r"\b[A-Za-z]\b", formula), (1.0, 5.0)) | given)


DEVELOPMENT, REPORTED = (dict(map(_law, _LAWS.strip().splitlines()[start::2])) for start in (0, 1))
