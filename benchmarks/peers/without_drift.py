"""nearkin with its drift counting cut out, to measure what that costs. It has no such setting."""

from nearkin.cli import main
from nearkin.model.drift import DriftMeter
from nearkin.server.live_drift import LiveDrift

DriftMeter.count = LiveDrift.slot = lambda *_: None
main()
