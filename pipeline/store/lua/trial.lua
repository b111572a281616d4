-- Whether a run is to go without a lesson, so that the lesson can be proved wrong. Every stop counts,
-- since one run may be a whole day's work. A run's context is decided once.
--
-- KEYS  1 the lesson's counts: `told` and `stopped` since its last trial of each sort, `trials`, and
--         `open`, the time until which every run is let through
--       2 by lesson, whether this run's context was `given` it, or it was `withheld`, or the call
--         that followed was `tried`  3 the ids of all lessons
--       4 the ids of those that came in a rules file
-- ARGV  1 the lesson's id  2 'told', 'stopped', 'worked' or 'failed'
--       3 the first gap between trials  4 the longest  5 seconds to stay open  6 to remember the run
-- Returns 1 for a trial.

local lesson, moment = ARGV[1], ARGV[2]
local now = tonumber(redis.call('TIME')[1])
local open = tonumber(ARGV[5])
if redis.call('SISMEMBER', KEYS[3], lesson) == 0 then
  if redis.call('SISMEMBER', KEYS[4], lesson) == 0 then return 0 end
  open = now -- No reflection will retract it, so it stays open until such a call fails again.
end
if moment == 'worked' or moment == 'failed' then
  redis.call('HSET', KEYS[1], 'open', moment == 'worked' and now + open or 0)
  return 0
end

local told = redis.call('HGET', KEYS[2], lesson)
if moment == 'told' and told then return told == 'given' and 0 or 1 end

local counts = redis.call('HMGET', KEYS[1], 'trials', 'open')
local gap = tonumber(ARGV[4])
if moment == 'stopped' then gap = math.min(ARGV[3] + (counts[1] or 0), gap) end
local trial = redis.call('HINCRBY', KEYS[1], moment, 1) >= gap or told == 'withheld'
if trial then
  redis.call('HSET', KEYS[1], moment, 0)
  if moment == 'stopped' then redis.call('HINCRBY', KEYS[1], 'trials', 1) end
end
trial = trial or tonumber(counts[2] or 0) > now
if moment == 'told' or told == 'withheld' then
  redis.call('HSET', KEYS[2], lesson, told and 'tried' or trial and 'withheld' or 'given')
  redis.call('EXPIRE', KEYS[2], ARGV[6])
end
return trial and 1 or 0
