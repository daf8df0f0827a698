//! Options that mean the same in every command that takes them.

use super::process::cancel_on_signals;
use crate::engine::Limits;
use crate::tla::Request;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

const MAX_WORKERS: usize = 4096;

/// Where modules and the values of constants come from.
#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Scope {
    /// TLC configuration [default: the .cfg beside the module, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Quint's main module [default: the one named like the file]
    #[arg(long, value_name = "MODULE")]
    main: Option<String>,
    /// Give a constant a value, as in N=3 (repeatable)
    #[arg(long = "const", value_name = "NAME=EXPR", value_parser = assignment)]
    constants: Vec<(String, String)>,
    /// Look for modules here too, after the module's own folder (repeatable)
    #[arg(long = "lib", value_name = "DIR")]
    libs: Vec<PathBuf>,
}

impl Scope {
    pub fn request(self, path: PathBuf) -> Request {
        Request {
            path,
            main: self.main,
            config: self.config,
            libs: self.libs,
            constants: self.constants,
            ..Request::default()
        }
    }
}

/// What any evaluation may do.
#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Allowance {
    /// Stop with the verdict `incomplete` after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Let the spec run commands, and write outside its folder and the working directory
    #[arg(long)]
    allow_exec: bool,
    /// The seed of all random choices [default: 0, but a new one for each simulation]
    #[arg(long, value_name = "N", help_heading = "Model")]
    seed: Option<u64>,
}

/// Small enough to be typed again, and to survive any reader of JSON.
pub fn fresh_seed() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) >> 24
}

impl Allowance {
    pub fn has_seed(&self) -> bool {
        self.seed.is_some()
    }

    /// Without a seed, no two calls sample the same.
    pub fn sampling_limits(&self) -> Limits {
        Limits { seed: self.seed.unwrap_or_else(fresh_seed), ..self.limits() }
    }

    pub fn limits(&self) -> Limits {
        Limits {
            time: self.time_limit,
            allow_exec: self.allow_exec,
            seed: self.seed.unwrap_or(0),
            cancel: cancel_on_signals(),
            ..Limits::default()
        }
    }
}

fn assignment(text: &str) -> Result<(String, String), String> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.into(), value.into())),
        _ => Err("expected a name and a value, as in N=3".into()),
    }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const CENTURY: f64 = 100.0 * 365.25 * 86_400.0;
    match text.parse() {
        Ok(seconds @ 0.0..=CENTURY) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, such as 90 or 0.5".into()),
    }
}

pub fn workers(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(count @ 1..=MAX_WORKERS) => Ok(count),
        _ if text.eq_ignore_ascii_case("auto") => Ok(std::thread::available_parallelism().map_or(1, usize::from)),
        _ => Err(format!("expected a number from 1 to {MAX_WORKERS}, or auto")),
    }
}

/// In bytes, from `512M`, `1.5g` or `8GiB`.
pub fn size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        "T" | "TB" | "TIB" => Some(40),
        _ => None,
    };
    match number.trim().parse::<f64>().ok().zip(shift).map(|(number, shift)| number * (1u64 << shift) as f64) {
        Some(bytes @ 1048576.0..1e18) => Ok(bytes as u64),
        _ => Err("expected a size of at least 1M, such as 512M or 8G".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_powers_of_1024() {
        assert_eq!(["512M", "1.5g", "8GiB", "2097152"].map(size), [512 << 20, 3 << 29, 8 << 30, 2 << 20].map(Ok));
        for wrong in ["", "512", "-1G", "8Q", "NaN", "infG", "9999999T"] {
            assert!(size(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_value_may_hold_equals_signs() {
        assert_eq!(assignment("P = (1 = 1)"), Ok(("P".into(), "(1 = 1)".into())));
        assert!(assignment("N=").is_err());
    }
}
