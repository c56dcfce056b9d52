//! The one integration-test binary. Tests run the real program in a scratch folder, against loopback servers.

mod bad_input;
mod conformance;
mod corpus;
mod examples;
mod extending;
mod faults;
mod gate;
mod layer_table;
mod layers;
mod lists;
mod main_job;
mod outcomes;
mod provider;
mod reports;
mod resume;
mod runs;
mod scratch;
mod server;
mod sharing;
mod spending;
