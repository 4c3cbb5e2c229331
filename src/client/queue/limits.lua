-- One endpoint's limits for all workers, on the server's clock, in microseconds. It returns how long to wait.

-- The state is a hash of numbers. The window has the last minute's reservations by time, and amounts has their tokens.
local state, window, amounts = KEYS[1], KEYS[2], KEYS[3]
local step = ARGV[1]
-- A limit of 0 is no limit. The pace is the share of each limit to use. The step's own arguments follow.
local rpm, tpm, pace = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])

-- This is a minute, and time for a request to reach its server.
local SPAN = 60.5e6
-- Timers wake late, which a small burst makes up for.
local TOLERANCE = 6000
-- A settlement can make room at any moment, so a full window is looked at again soon.
local FULL_WINDOW_WAIT = 50000
local SECONDS_KEPT = 900

local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]

local function whole(number) return string.format('%.0f', number) end
local function get(name) return tonumber(redis.call('HGET', state, name)) or 0 end
local function set(name, number) redis.call('HSET', state, name, whole(number)) end
local function time_for(units, per_minute) return units * 60e6 / (per_minute * pace) end

local function wait_for_tokens(most)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', window, '-inf', whole(now - SPAN))) do
    local expired = tonumber(redis.call('HGET', amounts, id)) or 0
    set('reserved', get('reserved') - expired)
    redis.call('HDEL', amounts, id)
    redis.call('ZREM', window, id)
  end
  if get('reserved') + math.min(most, tpm) > tpm then return FULL_WINDOW_WAIT end
  return get('tokens_at') - TOLERANCE - now
end

local function wait_for_admission(most)
  local wait = get('paused_until') - now
  if rpm > 0 then wait = math.max(wait, get('requests_at') - TOLERANCE - now) end
  if tpm > 0 then wait = math.max(wait, wait_for_tokens(most)) end
  return wait
end

local function reserve(id, likely, most)
  if rpm > 0 then set('requests_at', math.max(get('requests_at'), now) + time_for(1, rpm)) end
  if tpm == 0 then return end
  -- A step that is repeated reserves its tokens only once.
  local is_new = redis.call('HSETNX', amounts, id, whole(most)) == 1
  if is_new then
    set('tokens_at', math.max(get('tokens_at'), now) + time_for(likely, tpm))
    set('reserved', get('reserved') + most)
    redis.call('ZADD', window, whole(now), id)
  end
end

local function settle(id, likely, used)
  local reserved = tonumber(redis.call('HGET', amounts, id))
  if not reserved then return end
  redis.call('HSET', amounts, id, whole(used))
  set('reserved', get('reserved') + used - reserved)
  set('tokens_at', get('tokens_at') + time_for(used - likely, tpm))
end

if step == 'admit' then
  local id, likely, most = ARGV[5], tonumber(ARGV[6]), tonumber(ARGV[7])
  local wait = wait_for_admission(most)
  if wait > 0 then return math.ceil(wait) end
  reserve(id, likely, most)
elseif step == 'settle' then
  local id, likely, used = ARGV[5], tonumber(ARGV[6]), tonumber(ARGV[7])
  settle(id, likely, math.min(used, tpm))
else
  local pause = tonumber(ARGV[5])
  set('paused_until', math.max(get('paused_until'), now + pause))
end
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, SECONDS_KEPT) end
return 0
