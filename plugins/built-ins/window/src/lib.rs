//! `window`: a gate that opens during allowed hours, outside freeze dates.

mod calendar;
mod params;

use jiff::Timestamp;
use params::Window;
use rollcage_sdk::{Acceptance, Context, Judgement, Refusal, Result, Snapshot};

impl Acceptance for Window {
    type State = ();

    fn validate(&self, _: &Context) -> Result<(), Refusal> {
        params::validate(self)
    }

    fn judge(&self, _: &mut (), snapshot: &Snapshot) -> Result<Judgement> {
        let now = Timestamp::from_millisecond(snapshot.now.try_into()?)?;
        if self.is_open(now) {
            return Ok(Judgement::accept("the window is open"));
        }
        let zone = &self.time_zone;
        let closed = match self.freeze_on(zone.0.to_datetime(now).date()).map(|freeze| &freeze.reason) {
            Some(Some(reason)) => format!("frozen ({reason})"),
            Some(None) => "frozen".into(),
            None => "outside the allowed hours".into(),
        };
        let Some(opening) = self.next_opening(now) else {
            return Ok(Judgement::reject(format!("{closed}, and the window never opens again")));
        };
        let local = zone.0.to_datetime(opening);
        let reason =
            format!("{closed} until {} {:02}:{:02} {}", local.date(), local.hour(), local.minute(), zone.name());
        Ok(Judgement::wait_until(opening.as_millisecond().try_into()?, reason))
    }
}

rollcage_sdk::export!(Window: Acceptance);
