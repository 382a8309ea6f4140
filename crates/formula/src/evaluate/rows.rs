//! The operators that run along the rows.

/// `out[i] = decay·out[i−1] + input[i]`, from zero.
///
/// Four rows are worked out from one state, so that they need not wait for each other. A row's bits
/// do not depend on how many rows follow, which lets a prediction carry on exactly from a fit.
pub(super) fn leaky(input: &[f64], decay: f64, out: &mut [f64]) {
    let square = decay * decay;
    let powers = [decay, square, square * decay, square * square];
    let advance = |state: f64, [a, b, c, d]: [f64; 4]| {
        let second = decay * a + b;
        let fresh = [a, second, decay * second + c, square * second + (decay * c + d)];
        std::array::from_fn::<f64, 4, _>(|row| powers[row] * state + fresh[row])
    };
    let ((blocks, tail), (out_blocks, out_tail)) = (input.as_chunks(), out.as_chunks_mut());
    let mut state = 0.0;
    for (&block, out) in blocks.iter().zip(out_blocks) {
        *out = advance(state, block);
        state = out[3];
    }
    let last = advance(state, std::array::from_fn(|row| tail.get(row).copied().unwrap_or(0.0)));
    out_tail.copy_from_slice(&last[..tail.len()]);
}

pub(super) fn leaky_varying(input: &[f64], decay: &[f64], out: &mut [f64]) {
    let mut state = 0.0;
    for ((out, input), decay) in out.iter_mut().zip(input).zip(decay) {
        state = decay * state + input;
        *out = state;
    }
}

/// `out[i] = input[i − rows]`, or `fill` where there is no such row.
pub(crate) fn lag<T: Copy>(input: &[T], rows: isize, fill: T, out: &mut [T]) {
    let (shift, len) = (rows.unsigned_abs().min(input.len()), input.len());
    out.fill(fill);
    if rows >= 0 {
        out[shift..].copy_from_slice(&input[..len - shift]);
    } else {
        out[..len - shift].copy_from_slice(&input[shift..]);
    }
}

/// `input` so many `rows` earlier, on straight lines between its rows. It is zero outside them.
pub(super) fn delay(input: &[f64], rows: f64, out: &mut [f64]) {
    let (whole, share) = (rows.floor() as isize, rows - rows.floor());
    let at = |row: usize, lag: isize| {
        row.checked_sub_signed(lag).and_then(|row| input.get(row)).copied().unwrap_or(0.0)
    };
    for (row, out) in out.iter_mut().enumerate() {
        *out = (1.0 - share) * at(row, whole) + share * at(row, whole.saturating_add(1));
    }
}

/// The mean of `width` rows centred on each row. An even width gives half weight to one more row
/// on each side, and near the ends the mean is over the rows that exist.
pub(crate) fn smooth(input: &[f64], width: usize, out: &mut [f64]) {
    let (len, half) = (input.len(), (width / 2).min(input.len()));
    // A window is the end of one block and the start of the next. Nothing is ever subtracted, so a
    // NaN or a huge value affects only the windows that hold it.
    let reach = if width.is_multiple_of(2) { half.saturating_sub(1) } else { half };
    let block = 2 * reach + 1;
    let mut heads = [&vec![0.0; reach][..], input, &vec![0.0; reach + 1]].concat();
    let mut tails = heads.clone();
    let running = |sum: f64, value: &mut f64| sum + std::mem::replace(value, sum);
    for (heads, tails) in heads.chunks_mut(block).zip(tails.chunks_mut(block)) {
        heads.iter_mut().fold(0.0, running);
        (1..tails.len()).rev().for_each(|at| tails[at - 1] += tails[at]);
    }
    for (row, out) in out.iter_mut().enumerate() {
        let mut sum = tails[row] + heads[row + block];
        let mut weight = ((row + reach + 1).min(len) - row.saturating_sub(reach)) as f64;
        for edge in [row.checked_sub(half), Some(row + half)]
            .into_iter()
            .flatten()
            .filter(|&edge| width.is_multiple_of(2) && edge < len)
        {
            (sum, weight) = (sum + 0.5 * input[edge], weight + 0.5);
        }
        *out = sum / weight;
    }
}
