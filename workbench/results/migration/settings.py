"""The steps that change a server's settings."""

from workbench.agent.sql import string
from workbench.databases.servers.base import Setup
from workbench.databases.servers.settings import format_setting, is_equivalent, parse_number
from workbench.experiment.axes import cache_share
from workbench.model.units import canonical_size
from workbench.model.variant import Value, settings_of
from workbench.results.migration.deployment import Deployment
from workbench.results.migration.plan import MigrationStep, sql_script

FIXED_IN_DATA_DIRECTORY = (
    "innodb_page_size",
    "lower_case_table_names",
    "innodb_data_file_path",
    "data_checksums",
)
_CONFIG_FILES = {"mysql": "my.cnf", "postgres": "postgresql.conf"}
_FILESYSTEM_SETTINGS = ("innodb_flush_method", "innodb_use_native_aio")
_LOSES_COMMITS = "a crash of the machine loses the last committed transactions"
_CORRUPTS_DATA = "a crash of the machine can corrupt the data"
# The safe values of each durability setting, and the risk of any other value.
_DURABILITY = {
    "innodb_flush_log_at_trx_commit": (("1", "3"), _LOSES_COMMITS),
    "rocksdb_flush_log_at_trx_commit": (("1",), _LOSES_COMMITS),
    "tokudb_commit_sync": (("on",), _LOSES_COMMITS),
    "synchronous_commit": (("on", "local", "remote_write", "remote_apply"), _LOSES_COMMITS),
    "sync_binlog": (("1",), "a crash of the machine loses the end of the binary log"),
    "log_bin": (("on",), "replicas and point-in-time recovery get no more changes"),
    "innodb_doublewrite": (("on", "detect_and_recover", "fast"), _CORRUPTS_DATA),
    "full_page_writes": (("on",), _CORRUPTS_DATA),
    "fsync": (("on",), _CORRUPTS_DATA),
}


def settings_steps(
    source: Deployment, target: Deployment, with_cache: bool, is_way_back: bool = False
) -> list[MigrationStep]:
    """Return the steps that change the settings of the existing server.

    The source's plugins and keys stay configured, so the way back does not add them again.
    """
    source_setup, target_setup = source.setup, target.setup
    settings = _differing_settings(source, target, with_cache)
    is_plugin_loaded = bool(target_setup.options) and is_way_back
    if is_plugin_loaded:  # the migration never changed a variable that only the plugin has
        settings = {name: value for name, value in settings.items() if name in source.trial.variables}
    options = (
        ()
        if is_way_back
        else tuple(option for option in target_setup.options if option not in source_setup.options)
    )
    is_first_use = not is_way_back and target_setup.files.keys() != source_setup.files.keys()
    prerequisites = _prerequisites(target_setup) if options or is_first_use else []
    if not settings and not options and not prerequisites:
        return []
    restart_by_setting = source.trial.needs_restart | target.trial.needs_restart
    restarts = True if options or prerequisites or any(map(restart_by_setting.get, settings)) else None
    if restarts is None and restart_by_setting.keys() >= settings.keys():
        restarts = False
    restart_note = {
        True: "Then restart the server.",
        False: "No restart is needed.",
        None: "Then restart the server: this run did not record whether the settings can be changed online.",
    }[restarts]
    step = MigrationStep(
        "Change the settings and restart" if restarts is not False else "Change the settings",
        " ".join(
            [
                f"Put these settings in {_CONFIG_FILES[target.server.family]} on every server.",
                *prerequisites,
                restart_note,
            ]
        ),
        _configuration(target, settings, options),
        "configuration",
        _data_loss_risk(settings, has_key=bool(target_setup.files) and is_first_use),
    )
    return [step] if restarts is not False else [step, _apply_online_step(target, settings)]


def new_server_step(source: Deployment, target: Deployment, with_cache: bool) -> MigrationStep:
    """Return the step that sets up a server with an empty data directory."""
    setup = target.setup
    settings = setup.defaults | setup.settings | _chosen_settings(target, with_cache)
    settings |= {
        name: setting.requested
        for name, setting in target.trial.settings.items()
        if name in _FILESYSTEM_SETTINGS
    }
    sentences = [f"Install {target.server_title} beside the present server, with an empty data directory."]
    if (checksums := settings.pop("data_checksums", None)) is not None:
        sentences.append(
            f"Have initdb create that directory with data checksums {format_setting(checksums).lower()}."
        )
    if "config" in target.axes:
        sentences.append("Start from the configuration file that the winner was measured with.")
    sentences.append(
        "Apply these settings before the data directory is created, and then create your accounts on the "
        "new server."
    )
    return MigrationStep(
        "Set up the new server",
        " ".join([*sentences, *_prerequisites(setup)]),
        _configuration(target, settings, setup.options),
        "configuration",
        _data_loss_risk(_chosen_settings(target, with_cache), has_key=bool(setup.files)),
    )


def _chosen_settings(deployment: Deployment, with_cache: bool) -> dict[str, Value]:
    """Return the settings that the variant's axes set, including the cache size if `with_cache` is true."""
    axes = deployment.axes
    cache: dict[str, Value] = {}
    if with_cache and "cache" in axes:
        is_share = cache_share(axes["cache"]) is not None
        size = canonical_size(deployment.trial.cache_bytes or 0) if is_share else axes["cache"]
        cache[deployment.storage.cache_variable] = size
        if len(names := deployment.storage.cache_variables) > 1:
            recorded = deployment.trial.settings
            cache = {name: recorded[name].requested for name in names if name in recorded}
    return cache | settings_of(axes)


def _differing_settings(source: Deployment, target: Deployment, with_cache: bool) -> dict[str, Value]:
    """Return the target's value of each chosen setting that the two servers read back differently."""
    target_trial, source_trial = target.trial, source.trial
    wanted = target.setup.defaults | target.setup.settings | _chosen_settings(target, with_cache)
    chosen = {*wanted, *_chosen_settings(source, with_cache)}
    # The other recorded settings come from a configuration file or a filesystem, or only serve measuring.
    ignored = {"max_connections", *source.setup.defaults, *source.setup.settings}
    for storage in (source.storage, target.storage):
        ignored |= {*storage.cache_variables, *storage.measurement_only_settings}
    differing = {}
    for name in dict.fromkeys(
        [*wanted, *_chosen_settings(source, with_cache), *target_trial.settings, *source_trial.settings]
    ):
        if name in FIXED_IN_DATA_DIRECTORY or (name in ignored and name not in chosen):
            continue
        value = wanted.get(name, target_trial.variables.get(name))
        is_known = name in target_trial.variables or not target_trial.variables
        present = source_trial.variables.get(name, _chosen_settings(source, with_cache).get(name))
        if value is None or not is_known:
            continue
        # An older run may lack a setting that the storage asks for.
        effective = target_trial.variables.get(name, value) if name in target_trial.settings else value
        if present is None or not _is_same(format_setting(effective), format_setting(present)):
            differing[name] = value
    return differing


def _is_same(first: str, second: str) -> bool:
    if (value := parse_number(first)) is not None and value == parse_number(second):
        return True
    return is_equivalent(first, second) and is_equivalent(second, first)


def _configuration(target: Deployment, settings: dict[str, Value], options: tuple[str, ...]) -> str:
    """Return the lines for the server's configuration file.

    The server id is left out, because each server needs its own. Each server keeps the name of its binary
    log.
    """
    loose = {name: value for name, value in settings.items() if value == target.setup.defaults.get(name)}
    strict = {name: value for name, value in settings.items() if name not in loose}
    lines = target.server.configuration(Setup(strict, loose, options)).splitlines()
    return "\n".join(line for line in lines if not line.startswith("server-id="))


def _prerequisites(setup: Setup) -> list[str]:
    """Return a sentence for each plugin, key file or environment variable that the setup needs."""
    sentences = []
    if any(option.startswith("--plugin-load-add") for option in setup.options):
        sentences.append("Install the plugin's package first, if your distribution ships it separately.")
    if setup.files:
        files = ", ".join(map(str, setup.files))
        sentences.append(f"Set up the encryption key as the server's manual describes, in {files}.")
    if setup.environment:
        names = " ".join(f"{name}={value}" for name, value in setup.environment.items())
        sentences.append(f"Start the server with {names} in its environment.")
    return sentences


def _data_loss_risk(settings: dict[str, Value], has_key: bool) -> str | None:
    """Return how these settings, or a lost encryption key, can lose data. Return None if they cannot."""
    risks = ["Without the encryption key, the tables and their physical backups are lost."] if has_key else []
    for name, value in settings.items():
        safe, risk = _DURABILITY.get(name, ((), ""))
        if risk and not any(is_equivalent(format_setting(value), safe_value) for safe_value in safe):
            risks.append(f"With {name} = {format_setting(value)}, {risk}.")
    return " ".join(risks) or None


def _apply_online_step(target: Deployment, settings: dict[str, Value]) -> MigrationStep:
    if target.server.family == "postgres":
        statements = ["SELECT pg_reload_conf()"]
    else:
        statements = [
            f"SET GLOBAL {name} = {_sql_literal(format_setting(value))}" for name, value in settings.items()
        ]
    return MigrationStep(
        "Apply the settings to the running server",
        "Run this on every server. Open connections may keep the old values until they reconnect.",
        sql_script(statements),
        "sql",
    )


def _sql_literal(text: str) -> str:
    return string(text) if (value := parse_number(text)) is None else str(value)
