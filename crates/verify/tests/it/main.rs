mod classes;
mod constrained;
mod modules;
mod pairs;
mod sets;
mod support;
mod whole_module;
