-- The length of a stream and its first and last positions, without sending the entries.
--
-- KEYS  1 the stream

local count = redis.call('XLEN', KEYS[1])
if count == 0 then return {0, false, false} end
local first = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)
return {count, first[1][1], last[1][1]}
