"""Every tuned constant of the default learner. A "spread" is a standard deviation of the labels.

Some are not round, because counts would tie with them and rounding would decide.
"""

FAR = 5.93  # spreads at which features level off, and beyond which an input must persist to count
REACH = 1.5  # spreads that a label's value vouches for, if its input never repeats a value
WILD = 20.0  # median deviations beyond which a lone value stays out of the scales
SETTLED = 5  # labels needed before anything counts as strange, and the weight of a first guess

# The log-normal prior, where y has spread 1 and the labels span one unit of time.
STATIC = 0.5  # the median variance of each term that does not drift
DRIFT = 0.05  # that of the noise, and of each term that drifts
GAIN = 0.25  # the share of that for a drifting gain
RATE = 40.0  # how many times over a passing upset fades
DETAIL = 3.5  # the instant members' log sharpness, shared among the inputs
FAINT = -1.2  # the log relevance of the clock, and of each of the delayed member's views
VAGUENESS = 1.3  # the standard deviation of a log parameter; twice that where little is known

GROWTH = 1.3  # refit once the labels have grown by this factor
TEMPER = 0.25  # members are weighted by their evidence to this power
MINOR = 0.05  # a member with less than this share of the leader's weight is not worth its time
LUCK = 7.0  # nats that a period must earn, because among many one fits by chance
OUTLIER_Z = 3.5  # a label this surprising is set aside
JUMP_Z = 5.5  # a lasting shift this surprising is a jump; no surprise widens the band by more
ALARM_Z = 2.4  # a result this surprising counts as doubt until the next request

HASTE = 0.9  # under a budget, the log doubt that one sample of credit makes up for
CREDIT = 2.0  # the most samples that can be saved up or borrowed
SPEND = 0.95  # the share of a budget to aim at; the rest leaves room for timing
RECENT = 10  # the samples, steps or budget windows that count as recent
MEMORY = 40.0  # the labels over which errors are averaged
AIM = 1.25  # under a target, the price of a sample as a share of the squared target
STEER = 3.0  # the most that past errors move that price either way, or y's spread the checks
THRIFT = 0.15  # how fast the price rises with samples that come often and buy little
CHECKS = 2.55  # the gap between checks, over the geometric mean of the age and the grain
TIGHT = 2.15  # checks come sooner once y's spread is more than this many targets
GRAIN = 0.25  # the grain, over the time in which the quickest input moves one spread
STRETCH = 3.57  # no gap is longer than this many recent ones
