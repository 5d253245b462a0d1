use super::{all_inputs, model_of};
use crate::Terms;
use crate::solver::lemmas;

#[test]
fn lemmas_hold_for_every_small_input() {
    for width in 1..=5 {
        let t = Terms::new();
        let [a, b] = ["a", "b"].map(|name| t.var(name, width));
        let product = t.mul(a, b);
        let families = [
            lemmas::product(&t, a, b, product),
            lemmas::unsigned_overflow(&t, a, b, product, t.umul_overflows(a, b)),
            lemmas::signed_overflow(&t, a, b, product, t.smul_overflows(a, b)),
            lemmas::division(&t, a, b, t.udiv(a, b), t.urem(a, b)),
        ];
        for input in all_inputs(width, 2) {
            let model = model_of(&[a, b], &input);
            for (family, lemmas) in families.iter().enumerate() {
                let broken = lemmas.iter().position(|&lemma| !model.holds(&t, lemma));
                assert_eq!(broken, None, "family {family} on {input:?}");
            }
        }
    }
}
