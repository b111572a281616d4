-- Those fields that a hash does not have.
--
-- KEYS  1 the hash
-- ARGV  fields

local missing = {}
for _, field in ipairs(ARGV) do
  if redis.call('HEXISTS', KEYS[1], field) == 0 then missing[#missing + 1] = field end
end
return missing
