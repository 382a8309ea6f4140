//! HYMOD, a daily rainfall-runoff simulator.

/// Litres a second from a millimetre a day on the catchment's 1.783 km².
const LITRES_PER_SECOND: f64 = 1_783_000.0 / 86_400.0;

pub const BOUNDS: [(&str, f64, f64); 5] = [
    ("cmax", 1.0, 500.0),
    ("bexp", 0.1, 2.0),
    ("alpha", 0.1, 0.99),
    ("Ks", 0.001, 0.1),
    ("Kq", 0.1, 0.99),
];

pub fn simulate(values: &[f64], rainfall: &[f64], evaporation: &[f64], discharge: &mut [f64]) {
    let [cmax, bexp, alpha, slow_rate, quick_rate] = std::array::from_fn(|at| values[at]);
    let (power, capacity) = (bexp + 1.0, cmax / (bexp + 1.0));
    let (mut soil, mut slow, mut quick) = (0.0f64, 0.0, [0.0; 3]);
    for ((rain, evaporation), discharge) in rainfall.iter().zip(evaporation).zip(discharge) {
        let level = cmax * (1.0 - (1.0 - soil / capacity).abs().powf(1.0 / power));
        let overflow = (rain - cmax + level).max(0.0);
        let soaking = rain - overflow;
        let wetted = capacity * (1.0 - (1.0 - ((level + soaking) / cmax).min(1.0)).powf(power));
        let runoff = overflow + (soaking - (wetted - soil)).max(0.0);
        soil = (wetted - evaporation * wetted / capacity).max(0.0);

        let base = release(&mut slow, slow_rate, (1.0 - alpha) * runoff);
        let storm =
            quick.iter_mut().fold(alpha * runoff, |flow, store| release(store, quick_rate, flow));
        *discharge = (base + storm) * LITRES_PER_SECOND;
    }
}

fn release(store: &mut f64, rate: f64, inflow: f64) -> f64 {
    let content = *store + inflow;
    *store = (1.0 - rate) * content;
    rate * content
}
