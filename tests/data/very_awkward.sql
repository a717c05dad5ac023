-- Follows awkward.sql, with what some stock tools cannot carry: names that end a string or a path early, a FLOAT
-- with more digits than the server prints, BITs that spell a tab, and a column that SELECT * leaves out.
CREATE TABLE `it's ``odd``; $(x) ../a.b` (
  `k``ey` binary(2) PRIMARY KEY,
  `v'a"l\` text,
  exact float,
  flags bit(9),
  hidden int INVISIBLE,
  place point,
  KEY `i``x` (`v'a"l\`(3))
);
INSERT INTO `it's ``odd``; $(x) ../a.b` (`k``ey`, `v'a"l\`, exact, flags, hidden, place) VALUES
  (X'0000', 'one', 1.2345678, 265, 1, POINT(1, 2)), (X'27FF', 'two', 16777215, 10, 2, NULL), (X'5C09', '', 1e-45, 92, 3, NULL);
