"""The models of the series problems, in NumPy. Work that no parameter affects is done once."""

import numpy as np
from scipy.signal import lfilter

TAU = 2 * np.pi


class Sines:
    """Parameters: the constant, then the amplitudes, frequencies and phases."""

    def __init__(self, inputs):
        (x,) = inputs
        self.x = x - (x[0] + x[-1]) / 2

    def angles(self, values):
        _, frequencies, phases = values[1:].reshape(3, -1, 1)
        return TAU * frequencies * self.x + phases

    def predict(self, values):
        return values[0] + values[1:].reshape(3, -1)[0] @ np.sin(self.angles(values))

    def jacobian(self, values):
        angles = self.angles(values)
        slopes = values[1:].reshape(3, -1, 1)[0] * np.cos(angles)
        return np.vstack([np.ones_like(self.x), np.sin(angles), TAU * self.x * slopes, slopes]).T


class Tidal:
    """Parameters: six amplitudes, six phases, then t0, decay, c, a and p."""

    DAYS = np.array([27.212221, 27.321662, 27.554550, 13.660791, 13.633396, 9.132933])

    def __init__(self, inputs):
        t = inputs[0] - 1950
        angles = TAU * 365.2422 / self.DAYS[:, None] * t
        self.tides = np.vstack([np.sin(angles), np.cos(angles)])
        self.year = np.vstack([np.cos(TAU * t), np.sin(TAU * t)])

    def predict(self, values):
        amplitudes, phases = values[:6], values[6:12]
        t0, decay, c, a, p = values[12:]
        weights = np.concatenate([amplitudes * np.cos(phases), amplitudes * np.sin(phases)])
        season = np.array([np.cos(TAU * t0), np.sin(TAU * t0)]) @ self.year
        forcing = (weights @ self.tides) * np.exp(20 * (season - 1))
        return c + a * np.sin(lfilter([1.0], [1.0, -decay], forcing) + p)


class Network:
    """Parameters: 4 by 4 input weights, then the biases, the output weights and the constant."""

    def __init__(self, inputs):
        self.z = (inputs - inputs.mean(axis=1, keepdims=True)) / inputs.std(axis=1, keepdims=True)

    @staticmethod
    def start(rng):
        return rng.normal(0, 0.5, 25)

    def hidden(self, values):
        return np.tanh(values[:16].reshape(4, 4) @ self.z + values[16:20, None])

    def predict(self, values):
        return values[24] + values[20:24] @ self.hidden(values)

    def jacobian(self, values):
        hidden = self.hidden(values)
        slopes = values[20:24, None] * (1 - hidden**2)
        weights = (slopes[:, None] * self.z).reshape(16, -1)
        return np.vstack([weights, slopes, hidden, np.ones(self.z.shape[1])]).T


class Hymod:
    """Parameters: cmax, bexp, alpha, Ks and Kq. Only its evaluations are counted, never its time."""

    def __init__(self, inputs):
        self.days = inputs.T.tolist()

    def predict(self, values):
        cmax, bexp, alpha, slow_rate, quick_rate = values.tolist()
        power = bexp + 1
        capacity, soil, runoff = cmax / power, 0.0, []
        for rain, evaporation in self.days:
            level = cmax * (1 - abs(1 - soil / capacity) ** (1 / power))
            overflow = max(rain - cmax + level, 0)
            soaking = rain - overflow
            wetted = capacity * (1 - (1 - min((level + soaking) / cmax, 1)) ** power)
            runoff.append(overflow + max(soaking - (wetted - soil), 0))
            soil = max(wetted - evaporation * wetted / capacity, 0)
        base = lfilter([slow_rate], [1, slow_rate - 1], (1 - alpha) * np.array(runoff))
        storm = alpha * np.array(runoff)
        for _ in range(3):
            storm = lfilter([quick_rate], [1, quick_rate - 1], storm)
        return (base + storm) * 1783000 / 86400


MODELS = {"sines": Sines, "tidal": Tidal, "network": Network, "hymod": Hymod}
