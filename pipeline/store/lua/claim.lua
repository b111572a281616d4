-- Takes a job to run one stage, and returns its record.
--
-- KEYS  1 the job (hash)   2 running jobs (sorted set)
-- ARGV  1 job id   2 stage   3 a new token   4 now   5 when the lease ends
-- Returns false if the job is at another stage, paused, or in another worker's hands.

local status, stage, token, not_before =
  unpack(redis.call('HMGET', KEYS[1], 'status', 'stage', 'token', 'not_before'))
if status ~= 'running' or stage ~= ARGV[2] or tonumber(not_before or 0) > tonumber(ARGV[4]) then
  return false
end
if token == '' then
  redis.call('HSET', KEYS[1], 'token', ARGV[3])
  redis.call('HINCRBY', KEYS[1], 'deliveries', 1)
  redis.call('ZADD', KEYS[2], ARGV[5], ARGV[1])
elseif token ~= ARGV[3] then -- the same token means that this call arrived twice
  return false
end
return redis.call('HGETALL', KEYS[1])
