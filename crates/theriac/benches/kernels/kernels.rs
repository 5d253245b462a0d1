//! Hot loops behind the usual abstractions of Rust. `main.cpp` runs and times them.

fn noise(size: u32) -> Vec<u8> {
    let states = std::iter::successors(Some(7u64), |state| Some(state * 48_271 % 0x7fff_ffff));
    states.map(|state| (state >> 9) as u8).take(size as usize).collect()
}

#[unsafe(no_mangle)]
extern "C" fn adler_chunks(size: u32) -> u64 {
    let bytes = noise(size);
    let checksum = |seed: u32| {
        let weighted = |chunk: &[u8]| -> u32 {
            chunk.iter().zip(seed..).map(|(&byte, weight)| u32::from(byte) * (weight & 63)).sum()
        };
        bytes.chunks(1024).fold(1, |sum, chunk| (sum + weighted(chunk)) % 65_521)
    };
    (0..400).map(checksum).map(u64::from).sum()
}

#[unsafe(no_mangle)]
extern "C" fn edit_distance(size: u32) -> u64 {
    let text: Vec<u8> = noise(2 * size).into_iter().map(|byte| byte % 4).collect();
    let (first, second) = text.split_at(size as usize);
    let mut row: Vec<u32> = (0..=size).collect();
    for (letter, start) in first.iter().zip(1..) {
        let mut diagonal = std::mem::replace(&mut row[0], start);
        for (index, other) in second.iter().enumerate() {
            let best =
                (diagonal + u32::from(letter != other)).min(row[index].min(row[index + 1]) + 1);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row.last().copied().map_or(0, u64::from)
}

#[unsafe(no_mangle)]
extern "C" fn histogram(size: u32) -> u64 {
    let (bytes, mut counts) = (noise(size), [0u32; 256]);
    for threshold in 0..=u8::MAX {
        for pair in bytes.windows(2) {
            counts[usize::from(pair[0].abs_diff(pair[1]).max(threshold))] += 1;
        }
    }
    counts.iter().rev().enumerate().map(|(place, &count)| place as u64 * u64::from(count)).sum()
}

struct Board {
    side: usize,
    cells: Vec<u8>,
}

impl Board {
    fn at(&self, row: usize, column: usize) -> u8 {
        self.cells[row * self.side + column]
    }

    fn next(&self) -> Board {
        let mut cells = vec![0; self.cells.len()];
        for row in 1..self.side - 1 {
            for column in 1..self.side - 1 {
                let line =
                    |row| (column - 1..column + 2).map(|column| self.at(row, column)).sum::<u8>();
                let around = line(row - 1) + line(row) + line(row + 1);
                cells[row * self.side + column] =
                    u8::from(around == 3 || around == 3 + self.at(row, column));
            }
        }
        Board { cells, ..*self }
    }
}

#[unsafe(no_mangle)]
extern "C" fn life(size: u32) -> u64 {
    let cells = noise(size * size).iter().map(|byte| byte & 1).collect();
    let last = (0..150).fold(Board { side: size as usize, cells }, |board, _| board.next());
    last.cells.iter().filter(|&&cell| cell != 0).count() as u64
}

enum Expression {
    Input,
    Scaled(u64, Box<Expression>),
    Sum(Box<[Expression; 2]>),
}

impl Expression {
    fn grown(depth: u32) -> Expression {
        let below = || Expression::grown(depth - 1);
        match depth {
            0 => Expression::Input,
            _ if depth.is_multiple_of(4) => Expression::Scaled(depth.into(), Box::new(below())),
            _ => Expression::Sum(Box::new([below(), below()])),
        }
    }

    fn value(&self, input: u64) -> Option<u64> {
        match self {
            Expression::Input => Some(input),
            Expression::Scaled(factor, inner) => inner.value(input)?.checked_mul(*factor),
            Expression::Sum(terms) => terms.iter().map(|term| term.value(input)).sum(),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn tree_walk(size: u32) -> u64 {
    let tree = Expression::grown(size);
    (0..600).filter_map(|input| tree.value(input)).sum()
}
