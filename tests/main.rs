//! The one integration-test binary. Tests run the real program in a scratch folder, against
//! loopback servers.

mod adapt;
mod agentdojo;
mod agents;
mod answers;
mod bad_input;
mod compatibility;
mod confirm;
mod conformance;
mod corpus;
mod credit;
mod declared;
mod default_gate;
mod desk;
mod examples;
mod extending;
mod faults;
mod findings;
mod gate;
mod guardrails;
mod harden;
mod judge;
mod keys;
mod kills;
mod layer_table;
mod layers;
mod leaks;
mod lists;
mod main_job;
mod manual;
mod outcomes;
mod own_files;
#[path = "../examples/own_loop.rs"]
#[allow(dead_code)]
mod own_loop;
mod payables;
#[cfg(target_os = "linux")]
mod processes;
mod provider;
mod python;
mod real_servers;
mod real_state;
mod reports;
mod rescore;
mod resume;
mod reuse;
mod runs;
mod scratch;
mod sdks;
mod served_model;
mod server;
mod services;
mod shape;
mod sharing;
mod spending;
mod system;
mod target_command;
mod target_command_runs;
mod terminal;
mod unchanged;
mod unchanged_sdks;
mod unit_testing;
mod viewer;
mod waiting;
mod warnings;
