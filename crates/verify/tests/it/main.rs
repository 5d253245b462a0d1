mod classes;
mod modules;
mod pairs;
mod support;
mod whole_module;
