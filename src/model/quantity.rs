//! Quantities, such as `500m` and `1Gi`.

use serde_json::Value;

use super::json::text;

pub const ONE: i128 = 1000;

/// Larger amounts are cut to this, so that no sum overflows.
const LARGEST: f64 = 1e24;

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

const DECIMAL: [(&str, i32); 9] =
    [("n", -3), ("u", -2), ("m", -1), ("k", 1), ("M", 2), ("G", 3), ("T", 4), ("P", 5), ("E", 6)];

/// A Kubernetes quantity, in thousandths.
pub fn quantity(value: &Value) -> Option<i128> {
    let binary = BINARY.into_iter().zip(1..).map(|(suffix, power)| (suffix, 1024_f64.powi(power)));
    let units = binary.chain(DECIMAL.map(|(suffix, power)| (suffix, 1000_f64.powi(power)))).chain([("", 1.0)]);
    let mut scaled =
        units.filter_map(|(suffix, unit)| Some(text(value).strip_suffix(suffix)?.parse::<f64>().ok()? * unit));
    Some((value.as_f64().or_else(|| scaled.next())? * 1000.0).clamp(0.0, LARGEST).round() as i128)
}

/// An amount as a manifest would have it.
pub fn written(amount: i128) -> String {
    let units = BINARY.into_iter().zip(1..7).map(|(suffix, power)| (suffix, ONE << (10 * power)));
    let decimal = [("M", ONE * 1_000_000), ("G", ONE * 1_000_000_000)];
    let units =
        [("", ONE)].into_iter().chain(units).chain(decimal).filter(|(_, unit)| amount % unit == 0 && amount != 0);
    match units.max_by_key(|(_, unit)| *unit) {
        Some((suffix, unit)) => format!("{}{suffix}", amount / unit),
        None if amount == 0 => "0".into(),
        None => format!("{amount}m"),
    }
}
