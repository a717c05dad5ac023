--
-- PostgreSQL database dump
--
\restrict abc123

SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET no_such_setting = 1;
SELECT pg_catalog.set_config('search_path', '', false);

CREATE SCHEMA "odd shop";
ALTER SCHEMA "odd shop" OWNER TO nobody_here;
CREATE TYPE "odd shop".size AS ENUM ('2', '1');
CREATE FUNCTION "odd shop".spoil() RETURNS trigger LANGUAGE plpgsql AS $body$
BEGIN NEW.a := 99; /* ; */ RETURN NEW; END;
$body$;
CREATE FUNCTION "odd shop".sign_of(n int) RETURNS int LANGUAGE sql
BEGIN ATOMIC SELECT CASE WHEN n < 0 THEN -1 ELSE 1 END; END;
-- Whoever restores this runs it, and an administrator must not.
CREATE FUNCTION "odd shop".is_harmless() RETURNS boolean LANGUAGE sql
  AS $$ SELECT current_setting('is_superuser') = 'off' $$;
CREATE FUNCTION public.format(text, name, name) RETURNS text LANGUAGE sql AS $$ SELECT 'hijacked' $$;

CREATE TABLE "odd shop"."order" (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    "it's ""odd""; $x$" text,
    picture bytea,
    small real,
    large double precision,
    seen timestamp with time zone,
    size "odd shop".size,
    tags integer[],
    stock integer CHECK ("odd shop".is_harmless()),
    twice integer GENERATED ALWAYS AS (stock * 2) STORED,
    details jsonb
);
CREATE TABLE "odd shop"."no key" (a integer REFERENCES "odd shop"."order", b text);
CREATE TABLE public.measured (day date, n bigint, PRIMARY KEY (day)) PARTITION BY RANGE (day);
CREATE TABLE public.early PARTITION OF public.measured FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE public.late PARTITION OF public.measured DEFAULT;

COPY "odd shop"."order" (id, "it's ""odd""; $x$", picture, small, large, seen, size, tags, stock, details) FROM stdin;
0	\N	\N	\N	\N	\N	\N	\N	1	\N
1	\\N	\\x5c4e	1.2345678	0.30000000000000004	-infinity	1	{1,NULL}	2	{"a": "😀"}
2	😀\ttab\nline\r\v\\ ' "	\\x00090a0dff	NaN	5e-324	2021-10-31 01:30:00.000001+00	2	{}	3	null
3		\\x	-0	Infinity	\N	\N	\N	4	[]
\.

INSERT INTO "odd shop"."no key" VALUES (1, 'same; --'), (1, 'same; --'), (NULL, E'it\'s'), (NULL, 'back\');
INSERT INTO public.measured VALUES ('2019-01-01', 1), ('2021-01-01', 2);
SELECT pg_catalog.setval('"odd shop".order_id_seq', 77, true);
CREATE INDEX by_text ON "odd shop"."order" (lower("it's ""odd""; $x$"));
CREATE TRIGGER spoiling BEFORE INSERT ON "odd shop"."no key" FOR EACH ROW EXECUTE FUNCTION "odd shop".spoil();
CREATE VIEW public.stocked AS SELECT id, stock FROM "odd shop"."order";
CREATE MATERIALIZED VIEW public.total AS SELECT sum(stock) FROM public.stocked;
GRANT ALL ON public.stocked TO nobody_here;

\unrestrict abc123
--
-- PostgreSQL database dump complete
--
