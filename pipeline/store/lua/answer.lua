-- A stored answer, if nothing has changed since it was given. The hit is counted.
--
-- KEYS  1 answers   2 state   3 doubts   4 purges   5 expiring   6 meta   7 metrics
-- ARGV  1 query key   2 now   3 the metric to count, or ''

local call = redis.call
local stored = call('HGET', KEYS[1], ARGV[1])
if not stored then return false end
if string.match(stored, '^{"revision":(%d+)') ~= (call('HGET', KEYS[2], 'revision') or '0') then
  return false
end
if call('EXISTS', KEYS[3], KEYS[4]) > 0 or call('ZCOUNT', KEYS[5], '-inf', ARGV[2]) > 0 then
  return false
end
if ARGV[3] ~= '' then call('HINCRBY', KEYS[7], ARGV[3], 1) end
return {stored, call('HGET', KEYS[6], 'policy')}
