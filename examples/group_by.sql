-- One day's cases, counted by the database. Groups with nulls stay in, as missing values.
--
--   bndrift monitor create house --network burglary-earthquake
--   sqlite3 -csv -header house.db < examples/group_by.sql |
--     bndrift send house - --count-column n --time 2025-03-01
SELECT burglary, earthquake, alarm, john_called AS JohnCalls, mary_called AS MaryCalls, count(*) AS n
FROM events
WHERE happened_at >= '2025-03-01' AND happened_at < '2025-03-02'
GROUP BY burglary, earthquake, alarm, john_called, mary_called;
