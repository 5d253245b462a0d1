//! Scans sixteen bytes at once. The setup of `memchr` costs too much for runs this short.

pub const CHUNK: usize = 16;

/// Returns the index of the first byte that passes `test`, or [`CHUNK`]. `test` must have no
/// branches.
#[inline(always)]
pub fn first_where(chunk: &[u8; CHUNK], test: impl Fn(u8) -> bool) -> usize {
    let mut marks = [0; CHUNK];
    for (mark, &byte) in marks.iter_mut().zip(chunk) {
        *mark = if test(byte) { 0xff } else { 0 };
    }
    first_marked(marks)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn first_marked(marks: [u8; CHUNK]) -> usize {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8};
    // SAFETY: every x86-64 processor has SSE2, and any sixteen bytes are a valid `__m128i`.
    let bits = unsafe { _mm_movemask_epi8(std::mem::transmute::<[u8; CHUNK], __m128i>(marks)) };
    (bits | 1 << CHUNK).trailing_zeros() as usize
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn first_marked(marks: [u8; CHUNK]) -> usize {
    u128::from_le_bytes(marks).trailing_zeros() as usize / 8
}

/// Returns how many bytes at the start of `text` pass `test`, which must have no branches.
#[inline(always)]
pub fn run_length(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    let mut rest = text;
    while let Some((chunk, tail)) = rest.split_first_chunk() {
        match first_where(chunk, |byte| !test(byte)) {
            CHUNK => rest = tail,
            length => return text.len() - rest.len() + length,
        }
    }
    text.len() - rest.len() + rest.iter().take_while(|&&byte| test(byte)).count()
}

/// Returns a number of one to eight digits at the start of `text`, and its length. `None` also near
/// the end of the text.
#[inline(always)]
pub fn short_number(text: &[u8]) -> Option<(u32, usize)> {
    let mut number = 0;
    for (length, &byte) in text.first_chunk::<9>()?.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..10 => number = number * 10 + u32::from(digit),
            _ => return (length > 0).then_some((number, length)),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_runs_of_every_length_at_every_distance_from_the_end() {
        for (length, after) in (0..50).flat_map(|length| (0..20).map(move |after| (length, after)))
        {
            let text = "a".repeat(length) + &"ba".repeat(after)[..after];
            assert_eq!(run_length(text.as_bytes(), |byte| byte == b'a'), length);
        }
    }
}
