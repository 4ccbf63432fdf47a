//! npm's version ranges, which are written differently from Cargo's but mean the same once each part is spelt out.

use semver::{Comparator, Version, VersionReq};

/// A version fits if it fits any one alternative.
pub struct Range(Vec<VersionReq>);

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(alternative).collect::<Option<_>>().map(Self)
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|alternative| alternative.matches(version))
    }
}

fn alternative(text: &str) -> Option<VersionReq> {
    let text = text.split_once(" - ").map_or(text.into(), |(low, high)| format!(">={low} <={high}"));
    let (mut rest, mut comparators) = (text.trim(), Vec::new());
    while !rest.is_empty() {
        let (operator, after) = rest.split_at(rest.find(|c| !"<>=^~".contains(c))?);
        let (version, after) = after.trim_start().split_once(' ').unwrap_or((after.trim_start(), ""));
        let parts: Vec<&str> =
            version.trim_start_matches('v').split('.').take_while(|part| !matches!(*part, "x" | "X" | "*")).collect();
        // With no operator npm means this version, where Cargo would mean any compatible one.
        let operator = if operator.is_empty() { "=" } else { operator };
        if !parts.is_empty() {
            comparators.push(Comparator::parse(&format!("{operator}{}", parts.join("."))).ok()?);
        }
        rest = after.trim_start();
    }
    Some(VersionReq { comparators })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn ranges_mean_what_they_do_to_npm() {
        for (range, inside, outside) in [
            ("v1.2.3", "1.2.3", "1.2.4"),
            ("1.2", "1.2.9", "1.3.0"),
            ("1.x", "1.9.0", "2.0.0"),
            ("*", "0.0.1", "1.0.0-beta"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            ("~1.2.3", "1.2.9", "1.3.0"),
            (">= 1.2  <2", "1.9.9", "2.0.0"),
            ("1.2.3 - 2.3", "2.3.9", "2.4.0"),
            ("1 || ^3.1", "3.2.0", "2.0.0"),
            ("^1.0.0-beta.2", "1.0.0-beta.10", "1.1.0-beta.1"),
        ] {
            let parsed = Range::parse(range).unwrap();
            assert!(
                parsed.contains(&inside.parse().unwrap()) && !parsed.contains(&outside.parse().unwrap()),
                "{range}"
            );
        }
        assert!(Range::parse("beta").is_none() && Range::parse(">=").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_hyphen_range_holds_its_ends_and_all_between(numbers in [0..27u64, 0..27, 0..27]) {
            let [low, high, tried] = numbers.map(|n| Version::new(n / 9, n / 3 % 3, n % 3));
            let range = Range::parse(&format!("{low} - {high}")).unwrap();
            prop_assert_eq!(range.contains(&tried), low <= tried && tried <= high);
        }
    }
}
