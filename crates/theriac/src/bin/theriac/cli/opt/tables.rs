//! The tables of `-stats` and `-time-passes`, laid out as opt's are.

use std::time::Duration;
use theriac::{Report, Statistic};

fn banner(title: &str) -> String {
    let rule = format!("==={}===\n", "-".repeat(73));
    format!("{rule}{}\n{rule}\n", format!("{title:^79}").trim_end())
}

pub fn statistics(report: &Report) -> String {
    let line = |Statistic { pass, description, count, .. }: &Statistic| {
        format!("{count:>8} {pass:<13} - {description}\n")
    };
    let lines = report.statistics.iter().map(line);
    banner("... Statistics Collected ...") + &lines.collect::<String>()
}

pub fn timing(report: &Report) -> String {
    let mut rows = report.times.clone();
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    let total: Duration = rows.iter().map(|row| row.1).sum();
    rows.push(("Total", total));
    let line = |(name, time): &(&str, Duration)| {
        format!(
            "  {:8.4} ({:5.1}%)  {name}\n",
            time.as_secs_f64(),
            100.0 * time.div_duration_f64(total)
        )
    };
    let heading = "  A pass's time is summed over the threads.\n\n  -----Seconds-----  Name\n";
    banner("Pass execution timing report") + heading + &rows.iter().map(line).collect::<String>()
}
