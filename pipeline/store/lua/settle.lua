-- Replace a reservation by what the call cost. A probe that worked ends the back-off.
--
-- KEYS  1 the day's spend  2 the model's health; both as in reserve.lua
-- ARGV  1 ticket id  2 tokens to add, usually negative  3 '1' if the call worked

if redis.call('HDEL', KEYS[1], 'ticket:' .. ARGV[1]) == 0 then return end -- sent twice
redis.call('HINCRBY', KEYS[1], 'tokens', ARGV[2])

if redis.call('HGET', KEYS[2], 'probe') ~= ARGV[1] then return end
if ARGV[3] == '1' then
  redis.call('DEL', KEYS[2])
else
  redis.call('HDEL', KEYS[2], 'probe', 'probe_until')
end
