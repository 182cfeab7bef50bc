"""Every threshold of level and of change, with its unit and source. Those of a pattern are its `Sign`s."""

# Change, as times the baseline's.
SIGNIFICANT_RISE = 2.5  # ISO 10816-1 spaces its zones by this factor, and calls such a change significant
STEADY_RISE, NOTABLE_RISE = 1.4, 2.0  # our own: sound readings stay within the first, and hardly reach the second
PART_RISE, PART_ALARM_RISE = 3.0, 6.0  # our own, for one line or band: it scatters more, and there are many
TOO_QUIET = 0.2  # our own, of all levels at once: no load or repair takes a sound machine so low
ON_STANDBY = 1 / 3  # our own, of one level while the others have halved: its twin still shakes it
SUSPECT_GAIN = 4.0  # our own, of all bands alike where there is no unit
RESHAPED = 1.7  # our own: with another load, third octaves move against each other by 1.5 at most

# Change over several readings, as times the baseline's. ISO 10816-1 spaces its limits by steps of 4 dB.
LASTING_RISE, GRAVE_RISE = 1.6, 4.0  # one step, and three
WATCH_READINGS, ALARM_READINGS = 2, 3  # our own, in a row: one odd reading raises nothing
LOAD_RISE = 1.25  # our own: the load moves a sound machine's level as much
WARMING_C = 20  # our own: a bearing that is noisy and this much hotter than it was is far gone
RACING_RISE, RACING_DAYS = 1.5, 2  # our own: a bearing that grows this much in that time has days left, at most

# A point's own scatter. All are our own.
SCATTERS = 3.5  # the standard deviations that a lasting rise has to exceed
USUAL_SCATTER, USUAL_SCATTER_WEIGHT = 0.15, 3  # of a level in log units, and how many readings that guess counts as
DEPTH_ERROR, DEPTH_ERROR_SHARE = 0.009, 0.3  # of a comb's depth on a quiet machine, and as a share of itself
FAINTEST_DEPTH = 0.025  # too faint to count in one reading, but it counts as the mean of several
BEYOND_CHANCE = 2.0  # times the deepest comb of a point's sound readings

# Velocity, in mm/s RMS.
HARMLESS_MM_S = 1.12  # zone A of ISO 10816-1's class II: however much a line has grown, this harms no machine
FAINT_MM_S = HARMLESS_MM_S / 4

# Velocity or a shaft's displacement, as a share of its alert limit.
SIGNIFICANT_INCREASE = 0.25  # ISO 20816-3: an increase of a quarter of the boundary B/C, even within zone B
NEAR_SHARE = 0.8  # our own: with no history, a level this near its limit is worth a second reading
ASSUMED_SHARE = 0.55  # assumed limits are the most lenient ones, and most machines' lie above this share of them
ODD_SHARE = 0.5  # our own: from here, fractions of the speed or a row of harmonics are worth a second reading
BEARING_LINES_SHARE = 0.25  # our own: a bearing's lines are absent from a sound machine's velocity

# A shaft in its sleeve bearing, in µm peak to peak times √rpm: the boundaries B/C and C/D of ISO 7919-3.
SHAFT_ALERT, SHAFT_DANGER = 9000, 13_200

# A running machine is louder than these, in g RMS, in mm/s RMS and as a share of its baseline. All are our own.
STOPPED_G, STOPPED_MM_S, STOPPED_SHARE = 0.003, 0.3, 0.1
METER_NOISE_MM_S = 0.1  # our own: the last digit of most meters

# Times a danger limit, from which the machine must stop. Our own: the width of a whole zone of ISO 10816-1.
STOP_FACTOR = 2.5

# Lines with half of the power answer for the overall level.
MAIN_SHARE = 0.7

# Acceleration above 1 kHz, in g RMS on a motor at 1,800 rpm. All are our own.
HIGH_G, ALERT_G, DANGER_G = 0.75, 1.5, 3.0  # of noise: sound rigs reach the first, and a failing bearing the last
GROWN_G, GRAVE_G = 0.4, 2.0  # of a defect's impacts, which do more harm than noise
ENVELOPE_GAIN = 2.5  # a peak-held or enveloped g is about this many times the RMS of the ringing behind it
TONE_ALLOWANCE = 3.0  # the tones of gears and drives are harmless up to this many times the limits for noise
TWIN_RATIO = 3.0  # over the other bearing of the shaft, which is the nearest thing to a baseline

# Depths of modulation. Our own: sound bearings reach the first, and are drawn against the second.
FAINT, CLEAR, DEEP = 0.1, 0.25, 0.5
