// Numbers and times in words. Times are the server's seconds since 1970.

let skew = 0;

export const setServerTime = (time) => (skew = time - Date.now() / 1000);
export const now = () => Date.now() / 1000 + skew;

const numbers = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const HOURS = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const formatter = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(1000 * time);
};

export const count = (number) => numbers.format(number);
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const minute = formatter(HOURS);
export const second = formatter({ ...HOURS, second: "2-digit" });
export const day = formatter({ month: "short", day: "numeric" });
export const moment = (time) => `${day(time)}, ${second(time)}`;

export function size(bytes) {
  const power = Math.min(5, Math.floor(Math.log2(bytes || 1) / 10));
  return `${count(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const pair = (unit, name, small, smallName) => {
    const rest = Math.floor((whole % unit) / small);
    return `${Math.floor(whole / unit)}${name}${rest ? ` ${rest}${smallName}` : ""}`;
  };
  if (whole >= 86400) return pair(86400, "d", 3600, "h");
  if (whole >= 3600) return pair(3600, "h", 60, "m");
  return whole >= 60 ? `${Math.floor(whole / 60)}m` : `${whole}s`;
}
