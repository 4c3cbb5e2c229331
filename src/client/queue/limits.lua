-- One endpoint's limits for all workers, on the server's clock, in microseconds.
-- Keys: the state; the last minute's reservations by time; their tokens.
-- Arguments: the step; requests and tokens per minute (0 for no limit); the share of them to use; then the step's own.
local state, window, amounts = KEYS[1], KEYS[2], KEYS[3]
local step, rpm, tpm, pace = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
-- A minute, and time for a request to reach its server. Timers wake late, which a small burst makes up for.
local SPAN, TOLERANCE = 60.5e6, 6000

local function get(name) return tonumber(redis.call('HGET', state, name)) or 0 end
local function whole(number) return string.format('%.0f', number) end
local function set(name, number) redis.call('HSET', state, name, whole(number)) end
local function time_for(units, per_minute) return units * 60e6 / (per_minute * pace) end

local function wait_for_tokens(most)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', window, '-inf', whole(now - SPAN))) do
    set('reserved', get('reserved') - (tonumber(redis.call('HGET', amounts, id)) or 0))
    redis.call('HDEL', amounts, id)
    redis.call('ZREM', window, id)
  end
  -- A settlement can make room at any moment, so a full window is looked at again soon.
  if get('reserved') + math.min(most, tpm) > tpm then return 50000 end
  return get('tokens_at') - TOLERANCE - now
end

if step == 'admit' then
  local id, likely, most = ARGV[5], tonumber(ARGV[6]), tonumber(ARGV[7])
  local wait = math.max(get('paused_until') - now, rpm > 0 and get('requests_at') - TOLERANCE - now or 0, tpm > 0 and wait_for_tokens(most) or 0)
  if wait > 0 then return math.ceil(wait) end
  if rpm > 0 then set('requests_at', math.max(get('requests_at'), now) + time_for(1, rpm)) end
  if tpm > 0 and redis.call('HSETNX', amounts, id, whole(most)) == 1 then
    set('tokens_at', math.max(get('tokens_at'), now) + time_for(likely, tpm))
    set('reserved', get('reserved') + most)
    redis.call('ZADD', window, whole(now), id)
  end
elseif step == 'settle' then
  local id, likely, used = ARGV[5], tonumber(ARGV[6]), math.min(tonumber(ARGV[7]), tpm)
  local reserved = tonumber(redis.call('HGET', amounts, id))
  if reserved then
    redis.call('HSET', amounts, id, whole(used))
    set('reserved', get('reserved') + used - reserved)
    set('tokens_at', get('tokens_at') + time_for(used - likely, tpm))
  end
else
  set('paused_until', math.max(get('paused_until'), now + tonumber(ARGV[5])))
end
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, 900) end
return 0
