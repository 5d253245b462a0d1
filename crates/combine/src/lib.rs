//! The rule matcher, instsimplify and instcombine.
