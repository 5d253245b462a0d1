mod classes;
mod modules;
mod pairs;
mod support;
