-- Values and names that backup tools are known to get wrong.
SET NAMES utf8mb4;
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
CREATE DATABASE `odd shop`;
USE `odd shop`;

CREATE TABLE `order` (
  id int NOT NULL AUTO_INCREMENT PRIMARY KEY,
  `select` varchar(40),
  `naïve name` varchar(20) CHARACTER SET latin1,
  picture blob,
  flags bit(2),
  small float,
  large double,
  price decimal(30, 10),
  placed date,
  seen datetime(6),
  stamped timestamp NULL,
  size enum('2', '1', 'a,b'),
  twice int GENERATED ALWAYS AS (stock * 2) STORED,
  shouted varchar(40) GENERATED ALWAYS AS (UPPER(`select`)) VIRTUAL,
  details json,
  stock int,
  KEY by_text (`select`),
  KEY by_twice (twice),
  CONSTRAINT in_stock CHECK (stock >= 0)
) DEFAULT CHARSET = utf8mb4;
INSERT INTO `order` (id, `select`, `naïve name`, picture, flags, small, large, price, placed, seen, stamped, size, details, stock) VALUES
  (0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1),
  (1, '\\N', 'café', X'5C4E', b'1', 0.1, 0.1, 0.0000000001, '0000-00-00', '0000-00-00 00:00:00', '0000-00-00 00:00:00', '1', '{"a": "😀"}', 2),
  (2, 'NULL', '', X'00090A0D1A5C27FFFEC35CE20AF0', b'0', -3.40282e38, 1.7976931348623157e308, -99999999999999999999.9999999999, '2020-00-00', '2024-02-29 23:59:59.999999', '2021-10-31 01:30:00', '2', '[1, "\\\\", "\\n"]', 3),
  (3, '😀\ttab\nline\r\0\\ '' "', 'ÿ', '', b'10', 1.17549e-38, 0.30000000000000004, 0, '1000-01-01', '9999-12-31 23:59:59', '1970-01-01 00:00:01', 'a,b', 'null', 4),
  (2000000000, '', ' ', X'5C', b'11', 16384.5, 5e-324, 1, NULL, NULL, NULL, NULL, NULL, 5);

CREATE TABLE `no key` (a int, b text) DEFAULT CHARSET = utf8mb4;
INSERT INTO `no key` VALUES (1, 'same'), (1, 'same'), (1, 'same'), (NULL, NULL), (NULL, NULL), (2, '');

CREATE TABLE `Lïne-item` (
  code varchar(10) NOT NULL,
  number bigint unsigned NOT NULL,
  order_id int NOT NULL,
  PRIMARY KEY (code, number),
  UNIQUE KEY once (order_id, number),
  CONSTRAINT belongs FOREIGN KEY (order_id) REFERENCES `order` (id) ON DELETE CASCADE
) DEFAULT CHARSET = utf8mb4;
INSERT INTO `Lïne-item` VALUES
  ('a', 18446744073709551614, 0), ('A', 18446744073709551615, 0), ('ä', 3, 1), ('B''', 1, 2), ('b\\', 2, 2),
  ('😀', 1, 3), ('', 0, 3);

CREATE TABLE nothing (id int PRIMARY KEY);

CREATE VIEW z_inner AS SELECT id, stock FROM `order`;
CREATE VIEW a_outer AS SELECT SUM(stock) AS total FROM z_inner;
DELIMITER //
CREATE FUNCTION halved(n int) RETURNS int DETERMINISTIC BEGIN RETURN n DIV 2; END//
CREATE TRIGGER spoiling BEFORE INSERT ON `no key` FOR EACH ROW BEGIN SET NEW.a = 99; END//
DELIMITER ;
