"""Writes reference.csv: each function's value and slope, from mpmath at 50 digits."""

import csv
from pathlib import Path

import mpmath as mp

mp.mp.dps = 50


def ratios(low, high, count=16):
    return [float(f"{float(mp.e**t):.5g}") for t in mp.linspace(mp.log(low), mp.log(high), count)]


def both(low, high):
    return [sign * u for u in ratios(low, high, 10) for sign in (1, -1)]


def erfcx(u):
    return mp.exp(u * u) * mp.erfc(u)


def voigt(u, sigma, gamma):
    return erfcx(mp.mpc(gamma, -u) / (sigma * mp.sqrt(2))).real / (sigma * mp.sqrt(2 * mp.pi))


FUNCTIONS = {
    "asin(u)": (mp.asin, both(1e-9, 0.999) + both(0.1, 0.9)),
    "acos(u)": (mp.acos, both(1e-3, 0.999)),
    "atan2(u, -2)": (lambda u: mp.atan2(u, -2), both(1e-3, 1e3)),
    "atan2(3, u)": (lambda u: mp.atan2(3, u), both(1e-3, 1e3)),
    "sinh(u)": (mp.sinh, both(1e-9, 700)),
    "cosh(u)": (mp.cosh, both(1e-3, 700)),
    "expm1(u)": (mp.expm1, both(1e-12, 30) + [700]),
    "log1p(u)": (mp.log1p, ratios(1e-15, 1e9) + [-0.999, -0.5, -1e-9]),
    "log2(u)": (lambda u: mp.log(u, 2), ratios(1e-200, 1e190) + [0.9, 1.001]),
    "pow(u, 2.5)": (lambda u: u**2.5, ratios(1e-30, 1e30)),
    "mod(u, 0.75)": (lambda u: u % 0.75, both(0.01, 1.1e6)),
    "mod(7.25, u)": (lambda u: mp.mpf(7.25) % u, both(0.11, 30)),
    "sinc(u)": (mp.sinc, both(1e-8, 1e4) + [0.0, 0.099, 0.101]),
    "erf(u)": (mp.erf, both(1e-12, 1) + both(0.3, 6)),
    "erfc(u)": (mp.erfc, both(0.01, 5) + ratios(1, 26)),
    "erfcx(u)": (erfcx, both(0.01, 20) + ratios(1, 1e8)),
    "exp(u^2 + u)*erfc(u)": (lambda u: mp.exp(u) * erfcx(u), [-3, 0.5, 4, 30, 64, 500]),
    "gamma(u)": (mp.gamma, ratios(1e-6, 170) + ratios(1.1, 150) + [-0.5, -2.25, -30.7]),
    "lgamma(u)": (lambda u: mp.loggamma(u).real, ratios(1e-6, 1e12) + [0.99, 1.5, 2.01, -3.3]),
    "lambertw(u)": (lambda u: mp.lambertw(u).real, ratios(1e-30, 1e300) + ratios(1e-4, 90) + [-0.36, -0.2, -1e-7, 0.0]),
    "voigt(u, 1.5, 0.5)": (lambda u: voigt(u, 1.5, 0.5), both(0.01, 1e6) + ratios(1, 30)),
    "voigt(u, 1, 0.001)": (lambda u: voigt(u, 1, 0.001), ratios(0.1, 100)),
    "voigt(2, u, 0.5)": (lambda u: voigt(2, u, 0.5), ratios(0.01, 1e3)),
    "voigt(2, 1.5, u)": (lambda u: voigt(2, 1.5, u), ratios(1e-6, 1e4)),
}
for n in (0, 1, 5, 40):
    FUNCTIONS[f"besselj({n}, u)"] = (lambda u, n=n: mp.besselj(n, u), ratios(1e-3, 1e4) + [-2.5])
    FUNCTIONS[f"besseli({n}, u)"] = (lambda u, n=n: mp.besseli(n, u), ratios(1e-3, 600) + [-2.5])
    FUNCTIONS[f"besselk({n}, u)"] = (lambda u, n=n: mp.besselk(n, u), ratios(1e-3, 600))

with open(Path(__file__).with_name("reference.csv"), "w", newline="") as file:
    out = csv.writer(file, lineterminator="\n")
    out.writerow(["formula", "u", "value", "slope"])
    for formula, (function, places) in FUNCTIONS.items():
        for u in map(mp.mpf, places):
            step = (abs(u) or 1) * mp.mpf("1e-18")
            slope = (function(u + step) - function(u - step)) / (2 * step)
            out.writerow([formula, float(u), float(function(u)), float(slope)])
