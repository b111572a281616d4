-- Rest the model after a failure. Calls that failed together lengthen the rest only once.
--
-- KEYS  1 the model's health, as in reserve.lua
-- ARGV  1 the streak, this failure included  2 ms to rest  3 reason  4 '1' if it may pass
--       5 ms to remember the streak after the rest  6 the question that may be at fault, if any
-- Returns the ms of rest left.

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local state = redis.call('HMGET', KEYS[1], 'streak', 'until', 'suspect')
local streak = math.max(tonumber(state[1]) or 0, tonumber(ARGV[1]))
local left = math.max((tonumber(state[2]) or 0) - now, tonumber(ARGV[2]))
local suspect = (not state[3] or state[3] == ARGV[6]) and ARGV[6] or ''

redis.call('HSET', KEYS[1], 'streak', streak, 'until', string.format('%d', now + left),
  'reason', ARGV[3], 'passing', ARGV[4], 'suspect', suspect)
redis.call('PEXPIRE', KEYS[1], left + tonumber(ARGV[5]))
return left
