//! Measures the `tripline` program beside this one. With arguments, only those of `PARTS`.

mod bare;
mod cases;
mod layers;
mod measure;
mod model;
mod prompts;
mod prose;
mod proxy;
mod scripted;
mod server;
mod shards;

use measure::Bench;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Part = fn(&Bench) -> Result<()>;

const PARTS: [(&str, Part); 9] = [
    ("cpu", model::cpu),
    ("throughput", model::throughput),
    ("proxy", proxy::measure),
    ("start", scripted::start),
    ("layers", layers::measure),
    ("size", scripted::size),
    ("prompts", prompts::measure),
    ("more-prompts", prompts::measure_ten_times),
    ("shards", shards::measure),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // The program also starts itself, as the client or the agent that tripline is compared with.
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["bare", url, repeats, at_once] => {
            return bare::play(url, repeats.parse()?, at_once.parse()?);
        }
        ["agent"] => return proxy::agent(),
        ["agents", url, trials] => return proxy::agents_alone(url, trials.parse()?),
        _ => {}
    }
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = arguments.iter().find(|own| !names.contains(&own.as_str())) {
        return Err(format!("`{unknown}` is none of {}", names.join(", ")).into());
    }
    let bench = Bench::new()?;
    let mut chosen = PARTS
        .into_iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|own| own == name));
    chosen.try_for_each(|(_, part)| part(&bench))
}
