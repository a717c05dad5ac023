"""Every released name that has moved or changed, with its name of today.

When you rename something that a table points to, change its row.
"""

# Each old module with its new name, if it has moved. Below it stand only those of its names that were renamed
# or went elsewhere. A new name without dots is in the new module.
NAMES = """
workbench.agent.__main__
    say                                     send
    answer                                  handle_request
workbench.agent.answers                     workbench.agent.query_checks
    digest                                  checksum_rows
    statements_in                           split_statements
    plan                                    explain
workbench.agent.chunked                     workbench.chunked
workbench.agent.chunked.__main__            workbench.chunked.__main__
    positive                                positive_integer
workbench.agent.chunked.columns             workbench.chunked.columns
    Column                                  DumpColumn
    line                                    line_expression
    escaped                                 escape_lines
    into                                    into_clause
workbench.agent.chunked.connection          workbench.chunked.connection
    share_out                               run_in_parallel
workbench.agent.chunked.dump                workbench.chunked.dump
    Dump                                    Dumper
workbench.agent.chunked.manifest            workbench.chunked.manifest
    SESSION                                 SESSION_SETTINGS
    Table                                   ManifestTable
    Manifest                                DumpManifest
workbench.agent.chunked.restore             workbench.chunked.restore
workbench.agent.chunked.schema              workbench.chunked.schema
    programs                                program_statements
workbench.agent.client                      workbench.agent.load_generator.clients
    Client                                  TaskClient
    Writer                                  WriterClient
workbench.agent.copying                     workbench.agent.datadir_copy
workbench.agent.crowd                       workbench.agent.load_generator.event_loop
    Job                                     WorkloadSpec
    Crowd                                   WorkloadLoop
workbench.agent.dumps                       workbench.agent.dump_import
workbench.agent.dumps.base                  workbench.agent.dump_import.reader
    UNREADABLE                              workbench.datasets.inputs.data_files.READ_ERRORS
    PACKINGS                                workbench.datasets.inputs.data_files.DECOMPRESSORS
    unpacked                                workbench.datasets.inputs.data_files.open_decompressed
    MAY_BE_CUT                              workbench.datasets.dumps.statements.CUT_SHORT_NOTE_ENDING
    DEFAULT_DATABASE                        workbench.agent.dump_import.script.DEFAULT_DATABASE
    DumpError                               workbench.agent.dump_import.script.DumpError
    ScriptError                             workbench.agent.dump_import.script.ScriptError
    Statement                               workbench.agent.dump_import.script.ScriptStatement
    refusal                                 workbench.agent.dump_import.splitter.client_command_error
workbench.agent.dumps.mysql                 workbench.agent.dump_import.mysql_reader
workbench.agent.dumps.mysql_export          workbench.agent.dump_import.mysql_export
    SESSION                                 SESSION_SETTINGS
    describe                                describe_table
    rows_of                                 read_rows
workbench.agent.dumps.mysql_script          workbench.agent.dump_import.mysql_splitter
workbench.agent.dumps.postgres              workbench.agent.dump_import.postgres_reader
workbench.agent.dumps.postgres_export       workbench.agent.dump_import.postgres_export
workbench.agent.dumps.postgres_script       workbench.agent.dump_import.postgres_splitter
workbench.agent.dumps.postgres_tables       workbench.agent.dump_import.postgres_export
    SESSION                                 SESSION_SETTINGS
    quoted                                  postgres_identifier
    describe                                describe_table
    rows_of                                 read_rows
workbench.agent.ending                      workbench.agent.process_cleanup
    end_the_others                          end_all_processes
workbench.agent.files
    evict                                   evict_from_page_cache
    keep_evicting_new                       evict_new_files
    describe                                describe_mount
    opened                                  open_descriptor
workbench.agent.graft                       workbench.agent.volumes.inject_mount
workbench.agent.guard                       workbench.agent.watchdogs
    watch_room                              watch_free_space
    Pulse                                   SleepDetector
workbench.agent.load                        workbench.agent.load_generator.pool
    Load                                    WorkerPool
workbench.agent.long_read                   workbench.agent.load_generator.long_read
workbench.agent.machine                     workbench.agent.procfs
    PARENT                                  PARENT_FIELD
    GROUP                                   GROUP_FIELD
    facts                                   machine_facts
    pid_in                                  read_pid_file
    family_of                               process_tree
workbench.agent.mysql                       workbench.agent.mysql_session
    DriverSession                           MySQLSession
    describe                                describe_error
workbench.agent.parameters                  workbench.agent.load_generator.statements
    Source                                  ParameterSource
    build                                   write_parameter_file
    drawing                                 random_row_reader
workbench.agent.postgres                    workbench.agent.postgres_session
    DriverSession                           PostgresSession
workbench.agent.probe                       workbench.agent.disk_benchmark
workbench.agent.rows                        workbench.agent.row_files
    Form                                    LiteralForm
    as_sql                                  as_values_list
workbench.agent.script                      workbench.agent.load_generator.statements
    Statement                               StatementTemplate
    Maker                                   SqlBuilder
    makers                                  statement_builders
workbench.agent.session
    Outcome                                 QueryResult
    NoAnswer                                ServerUnavailable
workbench.agent.sql
    beyond                                  key_comparison
workbench.agent.tally                       workbench.agent.load_generator.stats
    Tally                                   LoadStats
    bucket_of                               latency_bucket
workbench.agent.volumes
    VOLUMES                                 workbench.agent.volumes.kinds.VOLUMES
    Btrfs                                   workbench.agent.volumes.btrfs.BtrfsVolume
    BtrfsVolume                             workbench.agent.volumes.btrfs.BtrfsVolume
    Folder                                  workbench.agent.volumes.folder.FolderVolume
    FolderVolume                            workbench.agent.volumes.folder.FolderVolume
    PrivateVolume                           workbench.agent.volumes.loop_device.LoopVolume
    LoopVolume                              workbench.agent.volumes.loop_device.LoopVolume
    FusePool                                workbench.agent.volumes.zfs.ZfsFuseVolume
    ZfsFuseVolume                           workbench.agent.volumes.zfs.ZfsFuseVolume
    OpenZfsDataset                          workbench.agent.volumes.zfs.OpenZfsVolume
    OpenZfsVolume                           workbench.agent.volumes.zfs.OpenZfsVolume
workbench.agent.volumes.btrfs
    Btrfs                                   BtrfsVolume
workbench.agent.volumes.folder
    DATA                                    DATADIR_NAME
    Folder                                  FolderVolume
    tool                                    run_tool
workbench.agent.volumes.loop                workbench.agent.volumes.loop_device
    Loop                                    LoopDevice
workbench.agent.volumes.private             workbench.agent.volumes.loop_device
    PrivateVolume                           LoopVolume
workbench.agent.volumes.zfs
    FusePool                                ZfsFuseVolume
    OpenZfsDataset                          OpenZfsVolume
workbench.agent.wire                        workbench.agent.load_generator.wire_protocol
    FRESH                                   REPLY_START
    ENDED                                   REPLY_END
    Walked                                  ParseResult
    Wire                                    WireProtocol
    WIRES                                   WIRE_PROTOCOLS
workbench.agent.worker                      workbench.agent.load_generator.worker
workbench.analysis                          workbench.results
workbench.analysis.advice                   workbench.results.advice.advice
workbench.analysis.caveats                  workbench.results.advice.caveats
workbench.analysis.combining                workbench.results.combining
    combined                                combine_runs
    differences                             differences_between_parts
    machine_of                              describe_machines
    described                               describe_machine
workbench.analysis.comparison               workbench.results.statistics.comparison
workbench.analysis.curves                   workbench.results.statistics.thread_sweeps
    Curve                                   ThreadCurve
workbench.analysis.discretion               workbench.results.redaction.runs
    shareable                               redact_run
workbench.analysis.disk                     workbench.results.advice.disk_warnings
    readings                                disk_readings
    doubts                                  disk_warnings
    place_of                                probe_location
workbench.analysis.facets                   workbench.results.statistics.facets
workbench.analysis.figure                   workbench.model.figure
workbench.analysis.figures                  workbench.results.figures
    SIZE                                    workbench.steps.load.SIZE
    WRITE_AMPLIFICATION                     workbench.steps.load.WRITE_AMPLIFICATION
    LOAD_TIME                               workbench.steps.load.LOAD_TIME
    RANGE_TIME                              workbench.steps.range.RANGE_TIME
    UPDATE_TIME                             workbench.steps.update.UPDATE_TIME
    UPDATE_WRITES                           workbench.steps.update.UPDATE_WRITES
workbench.analysis.limits                   workbench.results.advice.limits
workbench.analysis.particulars              workbench.results.statistics.step_details
    particulars                             step_details
workbench.analysis.passwords                workbench.results.redaction.passwords
    without_secrets                         redact_command
workbench.analysis.projection               workbench.results.projection.estimates
    Fact                                    workbench.results.projection.production.ProductionFact
    PRODUCTION                              workbench.results.projection.production.PRODUCTION
workbench.analysis.recovery_figures         workbench.steps.backup
    DOWNTIME                                workbench.steps.restore.DOWNTIME
    RESTORE_TIME                            workbench.steps.restore.RESTORE_TIME
    RESTART_TIME                            workbench.steps.restore.RESTART_TIME
    OF_RESTORE                              workbench.steps.restore.OF_RESTORE
    OF_WARM_UP                              workbench.steps.warm_up.OF_WARM_UP
    RECOVERY_TIME                           workbench.steps.crash_recovery.RECOVERY_TIME
    REPLAYED                                workbench.steps.crash_recovery.REPLAYED
    OF_CRASH                                workbench.steps.crash_recovery.OF_CRASH
workbench.analysis.replay                   workbench.results.replay
workbench.analysis.significance             workbench.results.statistics.significance
    Interval                                workbench.results.statistics.fixed_sample.Interval
    intervals                               workbench.results.statistics.fixed_sample.intervals
    support_of                              workbench.results.statistics.fixed_sample.support_of
    critical_t                              workbench.results.statistics.fixed_sample.critical_t
workbench.analysis.summary                  workbench.results.statistics.variant_results
    apart_from_threads                      curve_key
    colours                                 variant_colours
    by_variant                              results_by_variant
workbench.analysis.timeline                 workbench.results.statistics.time_series
    Stretch                                 StepSeries
workbench.analysis.workload_figures         workbench.steps.workload.result
workbench.analysis.writes                   workbench.results.statistics.writes
workbench.backups                           workbench.options.backups
workbench.backups.axes                      workbench.options.backups.axes
workbench.backups.base                      workbench.options.backups.base
    Names                                   ProgramNames
    Job                                     BackupJob
    Commands                                BackupCommands
    Logical                                 LogicalStrategy
    Physical                                PhysicalStrategy
    refuse_names                            reject_unsafe_names
    lines                                   join_lines
workbench.backups.chunked                   workbench.options.backups.chunked
workbench.backups.clone                     workbench.options.backups.clone
workbench.backups.cold_copy                 workbench.options.backups.cold_copy
    copy_out                                copy_to_backup
    copy_back                               copy_from_backup
workbench.backups.custom                    workbench.options.backups.custom
workbench.backups.mariabackup               workbench.options.backups.mariabackup
workbench.backups.mydumper                  workbench.options.backups.mydumper
workbench.backups.mysqldump                 workbench.options.backups.mysqldump
    dumper                                  dump_command
    client                                  client_command
workbench.backups.pg_basebackup             workbench.options.backups.pg_basebackup
workbench.backups.pg_dump                   workbench.options.backups.pg_dump
    compression                             compress_option
workbench.backups.pgbackrest                workbench.options.backups.pgbackrest
workbench.backups.script                    workbench.options.backups.script
    take_home                               standalone_script
workbench.backups.snapshot                  workbench.options.backups.snapshot
workbench.backups.tab                       workbench.options.backups.tab
workbench.bundle                            workbench.results.bundle
    MOST_UNPACKED_BYTES                     MAX_UNPACKED_BYTES
    MOST_MEMBERS                            MAX_MEMBERS
workbench.cancel                            workbench.model.cancel
    Cancel                                  CancelToken
workbench.charts                            workbench.results.charts
workbench.charts.bars                       workbench.results.charts.bars
    bars                                    figure_bars
    writes                                  write_breakdown_bars
workbench.charts.canvas                     workbench.results.charts.canvas
    Measure                                 TextMeasurer
    Owners                                  workbench.results.charts.data.VariantIndexes
    SMALL                                   SMALL_FONT
    PLAIN                                   NORMAL_FONT
    LARGE                                   LARGE_FONT
    SHIFTS                                  ANCHOR_OFFSETS
    PAPER                                   LIGHT_COLOURS
    Words                                   TextShape
    Mark                                    Shape
    Hint                                    Tooltip
    message                                 placeholder_chart
workbench.charts.frame                      workbench.results.charts.plot_frame
    rest_of                                 remaining_area
    ticks_in                                max_tick_count
    Frame                                   PlotFrame
workbench.charts.gallery                    workbench.results.charts.selection
    telling_figures                         key_figures
    crossing_facets                         heat_map_facets
    overview                                overview_charts
    in_detail                               detail_charts
workbench.charts.heat                       workbench.results.charts.heat_map
    cells_of                                variants_by_cell
workbench.charts.lines                      workbench.results.charts.line_charts
    MOST_LINES                              MAX_LINES
    first_of                                truncation_note
    timed_steps                             steps_with_latencies
    latencies                               latency_distribution
workbench.charts.scale                      workbench.results.charts.scale
    linear                                  linear_scale
    logarithmic                             logarithmic_scale
workbench.charts.scatter                    workbench.results.charts.scatter
    scatter                                 scatter_chart
workbench.charts.slides                     workbench.results.charts.slides
workbench.charts.svg                        workbench.results.charts.svg
    svg_of                                  render_svg
workbench.charts.timelines                  workbench.results.charts.timeline_charts
    overlaid                                step_timelines
workbench.cli
    become_window_if_possible               exec_window_if_possible
workbench.cli.doctor
    examine                                 print_diagnosis
workbench.cli.library                       workbench.cli.stored_runs
workbench.cli.output
    results                                 stdout
    errors                                  stderr
workbench.cli.window
    become_window_if_possible               exec_window_if_possible
workbench.datasets
    Generated                               GeneratedSource
workbench.datasets.address                  workbench.datasets.database_url
    Address                                 SampleSpec
workbench.datasets.builtins
    TIMES                                   METRIC_TIMES
    COUNTS                                  METRIC_COUNTS
    STATISTICS                              METRIC_STATISTICS
    FLAGS                                   METRIC_FLAGS
workbench.datasets.definitions              workbench.databases.dialects.table_builder
    defined                                 with_definitions
    required                                not_null_columns
workbench.datasets.dump                     workbench.datasets.dump_source
    family_of                               detect_dump_family
    Dump                                    DumpSource
workbench.datasets.files                    workbench.datasets.file_source
    Files                                   FileSource
workbench.datasets.generated                workbench.datasets.generated_source
    Generated                               GeneratedSource
workbench.datasets.generators
    COUNTS_FILE                             workbench.datasets.generated_source.COUNTS_FILE
    write_rows                              workbench.datasets.generated_source.write_rows
workbench.datasets.generators.words
    skewed                                  skewed_integers
workbench.datasets.importer.files           workbench.datasets.importer.input_files
    text                                    sql_string
    File                                    InputFile
    Parquet                                 ParquetFile
    Text                                    TextFile
workbench.datasets.importer.layout          workbench.datasets.importer.text_format
    LONGEST_ROW_BYTES                       workbench.datasets.importer.text_copy.MAX_ROW_BYTES
    Layout                                  TextFormat
    find_layout                             detect_format
workbench.datasets.importer.survey          workbench.datasets.importer.type_inference
    Ask                                     FirstRowQuery
    Field                                   InputColumn
    survey                                  infer_types
workbench.datasets.importer.values          workbench.datasets.importer.column_sql
    WHOLE                                   INTEGER
    MOMENT                                  DATETIME
    LOCAL_MOMENT                            LOCAL_DATETIME
    CLOCK                                   TIME
    TRUTH                                   BOOLEAN
    WORDS                                   TEXT
    Values                                  ColumnSql
workbench.datasets.live                     workbench.datasets.live_source
    Live                                    LiveSource
workbench.datasets.prepared                 workbench.model.dataset
    Program                                 SchemaObject
workbench.datasets.sampler.databases        workbench.datasets.sampler.live_databases
    Described                               TableFields
    Rows                                    RowIterator
    Listed                                  ListedTable
    Database                                LiveDatabase
    MySQL                                   LiveMySQL
    Postgres                                LivePostgres
    DATABASES                               LIVE_DATABASES
workbench.datasets.sampler.sample
    take                                    take_sample
workbench.datasets.source
    Workshop                                PreparationContext
    Source                                  DatasetSource
    unpacked_name                           workbench.datasets.inputs.data_files.unpacked_name
workbench.datasets.table_options
    STYLES                                  TEXT_STYLES
    TYPES                                   COLUMN_TYPES
    fitting_name                            portable_name
workbench.datasets.tabular                  workbench.datasets.tabular_source
    SUFFIXES                                workbench.datasets.inputs.formats.TABULAR_SUFFIXES
    Tabular                                 TabularSource
workbench.datasets.thinning                 workbench.datasets.downsampling
    thin                                    downsample
workbench.datasets.tpch                     workbench.datasets.builtins
workbench.dialects                          workbench.databases.dialects
workbench.dialects.base                     workbench.databases.dialects.base
workbench.dialects.contents                 workbench.databases.dialects.contents
    Rows                                    TableChecksum
workbench.dialects.mysql                    workbench.databases.dialects.mysql
workbench.dialects.mysql_contents           workbench.databases.dialects.mysql
workbench.dialects.postgres                 workbench.databases.dialects.postgres
workbench.dialects.postgres_contents        workbench.databases.dialects.postgres
workbench.dialects.translation              workbench.databases.dialects.translation
workbench.dialects.types                    workbench.databases.dialects.translation
    match_in                                matching_type
workbench.errors                            workbench.model.errors
    Impossible                              ImpossibleVariant
workbench.events                            workbench.model.events
workbench.filesystems                       workbench.options.filesystems
    Folder                                  FolderFilesystem
    Btrfs                                   BtrfsFilesystem
    Ext4                                    Ext4Filesystem
    Xfs                                     XfsFilesystem
    Zfs                                     ZfsFilesystem
workbench.filesystems.base                  workbench.options.filesystems.base
    Mounting                                MountPlan
    expect                                  expect_facts
workbench.filesystems.disks                 workbench.options.filesystems.disks
    concern                                 filesystem_warning
workbench.filesystems.folder                workbench.options.filesystems.folder
    Folder                                  FolderFilesystem
workbench.filesystems.volumes               workbench.options.filesystems.loop_mounted
    Ext4                                    Ext4Filesystem
    Xfs                                     XfsFilesystem
    Btrfs                                   BtrfsFilesystem
workbench.filesystems.zfs                   workbench.options.filesystems.zfs
    Zfs                                     ZfsFilesystem
workbench.helper                            workbench.runtimes.helper_process
    output_of                               output_lines
    relay                                   forward_lines
    run_aside                               run_in_helper_process
workbench.measure                           workbench.steps
workbench.measure.backup                    workbench.steps.backup
    Backup                                  TakenBackup
workbench.measure.crash                     workbench.steps.crash_recovery
workbench.measure.drawing                   workbench.steps.support.bind_parameters
    drawn_statements                        bind_parameters
workbench.measure.meter                     workbench.steps.support.meter
    REST_SECONDS                            IDLE_SECONDS
workbench.measure.query                     workbench.steps.support.fixed_work
workbench.measure.reading                   workbench.steps.support.readings
workbench.measure.recovery                  workbench.steps
workbench.measure.restore                   workbench.steps.restore
workbench.measure.subject                   workbench.steps.context
    Disproven                               workbench.steps.base.Disproven
    Subject                                 TrialContext
workbench.measure.vault                     workbench.steps.support.backup_target
    Vault                                   BackupTarget
workbench.measure.warm_up                   workbench.steps.warm_up
workbench.measure.workload                  workbench.steps.workload
workbench.paths                             workbench.model.paths
    save                                    write_user_file
workbench.probe                             workbench.runner.disk_probe
workbench.records                           workbench.model.records
    Disturbance                             workbench.steps.backup.Disturbance
    WarmUp                                  workbench.steps.warm_up.WarmUpReads
    Traffic                                 workbench.steps.workload.result.Traffic
workbench.report                            workbench.results.reports
    default_name                            default_report_name
    shareable                               redact_run
workbench.report.as_csv                     workbench.results.reports.as_csv
workbench.report.as_html                    workbench.results.reports.as_html
    fragment                                html_fragment
workbench.report.as_json                    workbench.results.reports.as_json
workbench.report.as_markdown                workbench.results.reports.as_markdown
workbench.report.as_pdf                     workbench.results.reports.as_pdf
workbench.report.as_xlsx                    workbench.results.reports.as_xlsx
workbench.report.blocks                     workbench.results.reports.blocks
    Cell                                    TableCell
    Table                                   TableBlock
    Leaders                                 Cards
    Fold                                    Collapsible
    titled                                  section
workbench.report.conditions                 workbench.results.reports.method
    conditions                              method_blocks
    unasked_differences                     differing_defaults
workbench.report.document                   workbench.results.reports.contents
    document                                report_blocks
    evidence_folds                          evidence_section
workbench.report.evidence                   workbench.results.reports.evidence
workbench.report.fonts                      workbench.results.reports.fonts
    width_in_browsers                       browser_text_width
workbench.report.pdf_chart                  workbench.results.reports.pdf_chart
workbench.report.sheets                     workbench.results.reports.spreadsheet_rows
workbench.runner
    tidy                                    remove_leftovers_if_idle
    why_not_go_on                           why_not_resume
    probe_alone                             probe_disk_exclusively
workbench.runner.adoption
    adoption                                adoption_guide
workbench.runner.answers                    workbench.runner.answer_check
    Answers                                 AnswerCheck
workbench.runner.bench                      workbench.runner.run_context
    Bench                                   RunContext
    Equipment                               Provisioner
workbench.runner.budget                     workbench.runner.time_budget
    fitted                                  fit_to_time_budget
workbench.runner.execution
    taking                                  exclusive_session
    Execution                               RunExecution
workbench.runner.housekeeping
    sweep                                   remove_leftovers
    tidy                                    remove_leftovers_if_idle
workbench.runner.lane                       workbench.runner.host_worker
    RETURN_SECONDS                          RECONNECT_SECONDS
    Lane                                    HostWorker
workbench.runner.loads                      workbench.runner.shared_loads
    Loaded                                  KeptLoad
    Loads                                   SharedLoads
workbench.runner.reopening                  workbench.runner.resuming
    why_not_go_on                           why_not_resume
    plan_of                                 plan_stored_run
    reopened                                reopen_run
workbench.runner.room                       workbench.runner.capacity_check
    Room                                    CapacityCheck
workbench.runner.run                        workbench.runner.entry_points
    probe_alone                             probe_disk_exclusively
workbench.runner.seeding                    workbench.runner.user_config
    seeded                                  apply_config_file
workbench.runner.turn                       workbench.runner.housekeeping
    our_turn                                run_lock
workbench.runtimes.base
    ENGINES_DISK                            DOCKER_DISK
    FIRST_TO_GO                             SERVER_OOM_SCORE_ADJ
    Program                                 RunningProgram
    Ending                                  ProgramExit
    Site                                    Sandbox
    SiteOrder                               SandboxSpec
    title_of                                disk_title
workbench.runtimes.container                workbench.runtimes.docker_container
    Execution                               ExecProgram
workbench.runtimes.engine                   workbench.runtimes.docker_engine
    Engine                                  DockerEngine
workbench.runtimes.images                   workbench.runtimes.docker_images
    TURN_VOLUME                             DISK_LOCK_VOLUME
workbench.runtimes.sparing                  workbench.runtimes.disk_space_guard
    Sparing                                 DiskSpaceGuard
workbench.runtimes.transfer                 workbench.runtimes.docker_transfer
    open_folders                            pack_writable_folders
workbench.runtimes.transport                workbench.runtimes.docker_client
    Client                                  DockerClient
workbench.servers                           workbench.databases.servers
    MariaDB                                 MariaDBServer
    MySQL                                   MySQLServer
    Postgres                                PostgresServer
workbench.servers.base                      workbench.databases.servers.base
    Layout                                  ServerLayout
    Launch                                  LaunchPlan
workbench.servers.instance                  workbench.databases.servers.instance
workbench.servers.mariadb                   workbench.databases.servers.mariadb
    MariaDB                                 MariaDBServer
workbench.servers.mysql                     workbench.databases.servers.mysql
    MySQL                                   MySQLServer
workbench.servers.mysql_family              workbench.databases.servers.mysql_family
    MySQLFamily                             MySQLFamilyServer
    status                                  global_status
workbench.servers.postgres                  workbench.databases.servers.postgres
    Postgres                                PostgresServer
workbench.servers.probe                     workbench.databases.servers.image_inspection
    guess                                   guess_server
    probe                                   inspect_image
workbench.servers.seed                      workbench.databases.servers.config_file
    Seed                                    ConfigFile
    read_seed                               read_config_file
workbench.servers.settings                  workbench.databases.servers.settings
    spell                                   format_setting
    number                                  parse_number
    means_the_same                          is_equivalent
workbench.servers.shelf                     workbench.databases.servers.datadir_cache
    Shelf                                   DatadirCache
workbench.servers.tool                      workbench.databases.servers.tool_process
    Tool                                    ToolProcess
workbench.spec                              workbench.experiment
workbench.spec.axes                         workbench.experiment.axes
    OWNED_AXES                              OPTION_AXES
    is_backups                              is_backup_axis
workbench.spec.cell                         workbench.experiment.planned_variant
    Cell                                    PlannedVariant
workbench.spec.experiment                   workbench.experiment.experiment
    Choices                                 AxisValues
workbench.spec.labels                       workbench.experiment.labels
workbench.spec.locations                    workbench.experiment.user_paths
    folder_of_any_machine                   local_or_remote_folder
workbench.spec.matrix                       workbench.experiment.matrix
workbench.spec.needs                        workbench.experiment.resource_needs
    rough_space_bytes                       estimated_disk_bytes
    shortages                               find_shortages
workbench.spec.places                       workbench.experiment.placement
    Places                                  Placement
workbench.spec.plan                         workbench.experiment.plan
workbench.spec.reading                      workbench.experiment.reading
    locate                                  locate_experiment
    read_text                               read_experiment_text
workbench.spec.reading_dataset              workbench.experiment.reading_dataset
workbench.spec.reading_steps                workbench.experiment.reading_steps
workbench.spec.reference                    workbench.experiment.options_reference
    reference                               options_reference
workbench.spec.toml_table                   workbench.experiment.toml_table
    each                                    one_or_more
workbench.spec.works                        workbench.experiment.step_plans
    Works                                   StepPlans
    naming                                  naming_step
workbench.storage                           workbench.options.storage
workbench.storage.barracuda                 workbench.options.storage.barracuda
workbench.storage.base                      workbench.options.storage.base
    Pages                                   PageCounts
workbench.storage.compressed_columns        workbench.options.storage.compressed_columns
workbench.storage.engine                    workbench.options.storage.mysql_engine
    EVERY_EXTRA                             OPTIONAL_FEATURES
    Engine                                  MySQLEngine
workbench.storage.heap                      workbench.options.storage.heap
workbench.storage.innodb                    workbench.options.storage.innodb
workbench.storage.innodb_encryption         workbench.options.storage.innodb_encryption
workbench.storage.innodb_writes             workbench.options.storage.innodb
    counters                                read_write_counters
    account                                 written_bytes_by_kind
workbench.storage.myisam                    workbench.options.storage.myisam
workbench.storage.myisam_packed             workbench.options.storage.myisam_packed
workbench.storage.myrocks                   workbench.options.storage.myrocks
workbench.storage.page_compressed           workbench.options.storage.page_compressed
workbench.storage.tokudb                    workbench.options.storage.tokudb
workbench.store                             workbench.results.store
workbench.store.schema                      workbench.results.store.sqlite_file
workbench.store.store                       workbench.results.store.store
workbench.units                             workbench.model.units
    parse_amount                            parse_size_with_unit
    spell_size                              canonical_size
    format_any_time                         format_time
    counted                                 format_count
workbench.variant                           workbench.model.variant
    truth                                   parse_bool
    size_among                              one_of_sizes
    size_from                               size_at_least
    some_text                               parse_text
    image_name                              parse_image_name
    nested                                  nested_variant
workbench.workloads                         workbench.steps
workbench.workloads.base                    workbench.steps.base
    Task                                    workbench.agent.load_generator.clients.ClientTask
    Work                                    workbench.steps.support.fixed_work.FixedWork
    for_random_rows                         workbench.steps.support.statements.for_random_rows
    by_key                                  workbench.steps.support.statements.by_key
    dealt_out                               workbench.steps.support.statements.round_robin
workbench.workloads.ledger                  workbench.steps.support.ledger
workbench.workloads.load                    workbench.steps.load
    count_rows                              workbench.steps.support.statements.count_rows
    check_row_counts                        workbench.steps.support.statements.check_row_counts
    insert_into                             workbench.steps.support.statements.insert_into
workbench.workloads.options                 workbench.steps.options
workbench.workloads.query                   workbench.steps.query
workbench.workloads.range                   workbench.steps.range
workbench.workloads.recovery                workbench.steps.backup
    Restore                                 workbench.steps.restore.Restore
    WarmUp                                  workbench.steps.warm_up.WarmUp
    CrashRecovery                           workbench.steps.crash_recovery.CrashRecovery
workbench.workloads.rows                    workbench.steps.support.statements
workbench.workloads.template                workbench.steps.support.template
    Slot                                    ValueSlot
workbench.workloads.transactions            workbench.steps.transactions
workbench.workloads.update                  workbench.steps.update
    row_update                              workbench.steps.support.statements.row_update
workbench.workloads.workload                workbench.steps.workload.base
    DEFAULT_SECONDS                         workbench.steps.workload.measurement.DEFAULT_SECONDS
workbench_ui.bridge                         workbench_ui.background_task
    Bridge                                  BackgroundTask
workbench_ui.compare.chart_tabs
    Bars                                    BarsTab
    TradeOff                                TradeOffTab
    HeatMap                                 HeatMapTab
    Curves                                  CurvesTab
    Writes                                  WritesTab
    Latency                                 LatencyTab
    Timelines                               TimelinesTab
workbench_ui.compare.evidence               workbench_ui.compare.evidence_dialog
    Evidence                                EvidenceDialog
workbench_ui.compare.table                  workbench_ui.compare.results_table
    Table                                   ResultsTable
workbench_ui.compare.table_cells            workbench_ui.compare.results_painting
    Cells                                   FigureDelegate
    Labels                                  VariantHeader
workbench_ui.compare.table_model            workbench_ui.compare.results_model
    Index                                   ModelIndex
    Rows                                    ResultsModel
workbench_ui.compare.viewing                workbench_ui.compare.view_state
    Viewing                                 ViewState
workbench_ui.design.columns                 workbench_ui.design.schema_lists
    Columns                                 ColumnList
workbench_ui.design.draft                   workbench_ui.design.toml_edits
workbench_ui.design.editor
    Editor                                  ExperimentEditor
workbench_ui.design.form                    workbench_ui.design.axes_form
    PER_GROUP                               SET_PER_GROUP_NOTE
    across                                  combined_axis
workbench_ui.design.live_dialog             workbench_ui.design.data_form
    LiveDialog                              LiveDatabaseDialog
workbench_ui.design.preparer                workbench_ui.design.dataset_preparer
    Preparer                                DatasetPreparer
workbench_ui.design.presets                 workbench_ui.design.presets_tab
    Presets                                 PresetsTab
workbench_ui.design.settings                workbench_ui.design.axes_form
    Settings                                SettingsEditor
workbench_ui.run.bars                       workbench_ui.run.bar_card
workbench_ui.run.details
    Details                                 TrialDetails
workbench_ui.run.grid                       workbench_ui.run.progress_grid
    Grid                                    ProgressGrid
workbench_ui.run.script_tab                 workbench_ui.run.details
workbench_ui.run.sweep                      workbench_ui.run.details
    Sweep                                   ThreadCurvesTab
workbench_ui.theme
    of_system                               system_theme
workbench_ui.widgets.basics
    Part                                    LayoutItem
    tip                                     tooltip_html
    eliding                                 elided_label
    filling                                 with_stretch
    holding                                 as_widget
    scrolling                               scroll_area
workbench_ui.widgets.chart                  workbench_ui.widgets.chart_view
workbench_ui.widgets.choice                 workbench_ui.widgets.dropdown
    Choice                                  Dropdown
workbench_ui.widgets.document               workbench_ui.widgets.report_view
    Document                                ReportView
workbench_ui.widgets.files                  workbench_ui.widgets.file_dialog
    ask_where                               ask_save_path
workbench_ui.widgets.form                   workbench_ui.widgets.form_card
    Form                                    FormCard
    Entries                                 RemovableList
    Count                                   CountSpinBox
workbench_ui.widgets.painting
    paint                                   paint_canvas
    picture                                 render_image
"""

# Each class of today, written as module:class, with the old and the new names of its members. Subclasses
# inherit the rows, and a dataclass also takes its old field names as keywords.
MEMBERS = """
workbench.agent.load_generator.clients:TaskClient
    tally                                   stats
workbench.agent.load_generator.event_loop:WorkloadLoop
    tally                                   stats
workbench.agent.load_generator.long_read:LongRead
    ask                                     query_value
workbench.agent.load_generator.pool:WorkerPool
    of_clients                              for_clients
    of_crowd                                for_workload
workbench.agent.load_generator.wire_protocol:WireProtocol
    walk                                    parse_reply
workbench.agent.process_cleanup:SharedMemory
    note                                    record
workbench.agent.service:Service
    evict                                   evict_from_page_cache
    work_for                                set_server_user
    claim                                   try_lock_folder
    watch_room                              watch_free_space
    adopt_server                            track_server
    describe                                describe_mount
    link                                    make_symlink
    graft_volume                            inject_mount
    prepare_load                            prepare_clients
    prepare_crowd                           prepare_workload
    rehearse                                explain_and_checksum
workbench.agent.volumes.btrfs:BtrfsVolume
    codecs                                  bytes_by_codec
workbench.agent.volumes.folder:FolderVolume
    discard                                 remove_datadir
    chill                                   drop_page_cache
workbench.agent.volumes.loop_device:LoopDevice
    chill                                   drop_page_cache
workbench.agent.watchdogs:SleepDetector
    end                                     stop
workbench.chunked.columns:DumpColumn
    is_counter                              is_auto_increment
workbench.chunked.manifest:ManifestTable
    load                                    load_statement
workbench.databases.dialects.base:Dialect
    loading                                 load_session_statements
    admit_client                            grant_client_access
    snapshot                                begin_snapshot_sql
    connection_id                           connection_id_sql
    disconnecting                           kill_connection_sql
workbench.databases.dialects.contents:Contents
    describe                                add_definitions
    remarks                                 sql_mode_notes
workbench.databases.servers.base:LaunchPlan
    initialise                              initialise_command
workbench.databases.servers.base:Server
    holds                                   has
    holdings                                capabilities
    keyword                                 product_key
workbench.databases.servers.datadir_cache:DatadirCache
    keep                                    store
    fetch                                   copy_to
workbench.databases.servers.instance:Instance
    patience_seconds                        timeout_seconds
    move_in                                 prepare
    allow                                   extend_timeout
    start_afresh                            start_with_new_datadir
    count_in                                add_counters
    watched                                 reporting_crashes
    keep_line                               log_line
    site                                    sandbox
workbench.databases.servers.mysql_family:MySQLFamilyServer
    _server_program                         server_program
    _initialise                             initialise_command
    _confinement                            confinement_options
workbench.databases.servers.tool_process:ToolProcess
    look                                    refresh_counters
workbench.datasets.database_url:SampleSpec
    secret                                  resolve_password
workbench.datasets.generated_source:GeneratedSource
    outline                                 schema_only
workbench.datasets.importer.column_sql:ColumnSql
    dates                                   date_format
    bare                                    trimmed
    moment                                  timestamp
    misfits                                 does_not_fit
    spelled                                 converted
    ordered                                 sort_key
workbench.datasets.importer.input_files:InputFile
    asked_as                                column_sql
    place_of                                locate_value
    refusal                                 explain_error
workbench.datasets.importer.text_format:TextFormat
    first                                   first_row
    doubts_the_mark                         is_decimal_mark_uncertain
workbench.datasets.importer.type_inference:InputColumn
    place                                   position
    values                                  sql
    facts                                   statistics
workbench.datasets.sampler.live_databases:ListedTable
    detail                                  collation_or_oid
workbench.datasets.sampler.live_databases:LiveDatabase
    name                                    quote_name
workbench.datasets.source:DatasetSource
    reading_family                          reader_family
    rough_bytes                             estimated_bytes
    forget                                  remove_from_cache
workbench.experiment.plan:Plan
    reader                                  dump_reader
    reader_among                            dump_reader_among
    servers                                 server_titles
    whereabouts                             runtime_descriptions
    privileges                              privilege_notices
    own_commands                            custom_commands
    cells                                   variants
workbench.experiment.planned_variant:PlannedVariant
    load                                    load_key
    seed                                    config_file
workbench.experiment.step_plans:StepPlans
    obstacle                                why_not
workbench.experiment.toml_table:TomlTable
    complaint                               error
workbench.model.dataset:Dataset
    own_sql                                 builtin_sql
    rows_at                                 literals_at
    glimpse                                 preview_rows
workbench.model.figure:Figure
    badness                                 sort_key
workbench.model.records:Trial
    anew                                    reset
workbench.options.backups.base:BackupJob
    logged_in                               program_with_login
    into                                    compress_into
    out_of                                  decompress_from
workbench.options.backups.base:Strategy
    _pipes                                  uses_external_compressor
    remarks                                 backup_notes
    shown_first                             confirmation_text
    clear                                   destroy_source
    _why_not                                why_not_supported
    _programs                               required_programs
workbench.options.filesystems.base:Filesystem
    mounting                                mount_plan
    making                                  create_commands
    remarks                                 load_notes
workbench.options.filesystems.base:MountPlan
    remarks                                 notes
workbench.options.filesystems.disks:Disk
    elsewhere                               remote
    is_here                                 is_local
    refusal                                 why_not_usable
workbench.options.filesystems.loop_mounted:_LoopFilesystem
    kind                                    volume_class
    formatting                              mkfs_command
    _options                                _mount_options
workbench.options.storage.base:Storage
    processors                              cpu_architectures
    compacts                                compacts_in_background
    tells_all_that_is_pending               reports_pending_writes
    segment_folder                          log_segment_folder
    read_only                               read_only_reason
    effort                                  relative_duration
    converting                              conversion_statements
    remarks                                 load_notes
    flushing                                flush_pending_writes
    unapplied_bytes                         checkpoint_age_bytes
    history                                 history_length
    securing                                durability_statements
workbench.options.storage.innodb:InnoDB
    _format                                 row_format_options
workbench.options.storage.mysql_engine:MySQLEngine
    lacks                                   unsupported_features
    _reword                                 rewrite_definition
workbench.results.charts.canvas:Box
    ink                                     colour
    owners                                  variant_indexes
workbench.results.charts.canvas:Canvas
    words                                   add_text
    dot                                     add_dot
    paragraph                               add_paragraph
    wrapped                                 wrap
    legend                                  add_legend
    measure                                 text_width
    marks                                   shapes
    hints                                   tooltips
    breaks                                  page_breaks
workbench.results.charts.canvas:Chart
    laid_out                                lay_out
workbench.results.charts.canvas:Line
    ink                                     colour
    owners                                  variant_indexes
workbench.results.charts.canvas:TextShape
    ink                                     colour
    owners                                  variant_indexes
workbench.results.charts.canvas:Tooltip
    owners                                  variant_indexes
workbench.results.charts.plot_frame:PlotFrame
    place                                   to_pixels
    curve                                   add_curve
workbench.results.charts.scale:Scale
    share                                   fraction_of
workbench.results.projection.estimates:Projection
    is_alike                                ran_on_baseline_data
    lacks_a_base                            lacks_baseline_size
workbench.results.reports.blocks:TableCell
    tone                                    note_colour
    colour                                  swatch_colour
    hint                                    tooltip
workbench.results.reports.pdf_chart:PdfChart
    least_height                            min_height
workbench.results.statistics.comparison:Comparison
    aiming_at                               with_goal
    showing                                 with_variants
    remark                                  annotation
    everyone                                all_variants
workbench.results.statistics.significance:Difference
    ours                                    value
    theirs                                  reference
workbench.results.statistics.variant_results:VariantResult
    typical                                 median_trial
    flaw                                    disqualification
workbench.results.store.store:Store
    holding                                 resuming
    whole                                   trial_with_details
workbench.runner.controls:Controls
    trial                                   trial_cancel
workbench.runner.execution:RunExecution
    carry_out                               run
workbench.runner.host_worker:HostWorker
    work                                    run
workbench.runner.recorder:Recorder
    change                                  update_run
    note                                    add_note
    learn_machine                           record_machine
workbench.runner.run_context:Provisioner
    obstacle                                provision
    server                                  installed_server
    dataset                                 prepare_dataset
workbench.runner.run_context:RunContext
    works                                   step_plans
    loads                                   shared_loads
    record                                  recorder
    equipment                               provisioner
    shelf                                   datadir_cache
workbench.runner.shared_loads:SharedLoads
    level                                   equalise_caches
workbench.runtimes.base:RunningProgram
    ending                                  poll
workbench.runtimes.base:Runtime
    remark                                  fallback_reason
    explain                                 explain_privileges
    shares                                  shares_folder
    why_gone                                why_unreachable
    site                                    sandbox
workbench.runtimes.base:Sandbox
    turn_folder                             lock_folder
    shelf                                   datadir_cache_folder
workbench.runtimes.channel:Agent
    watch_room                              watch_free_space
    undisturbed                             detect_sleep
workbench.runtimes.docker:DockerRuntime
    kit                                     session_volume
    in_kit                                  copied_paths
workbench.runtimes.docker_client:DockerClient
    answers                                 is_responding
    is_dialled                              is_remote
workbench.runtimes.docker_engine:DockerEngine
    shares                                  shares_folder
workbench.runtimes.scratch:Scratch
    outstanding                             all_recorded
    remember                                record_process
    sweep                                   clean_up
    remains                                 describe_leftovers
workbench.steps.backup:TakenBackup
    vault                                   target
workbench.steps.context:TrialContext
    cell                                    planned
workbench.steps.support.backup_target:BackupTarget
    check_room                              check_free_space
    chill                                   drop_page_cache
workbench.steps.support.meter:Meter
    connect_crowd                           connect_workload
    tally                                   load_stats
workbench.steps.support.readings:Reading
    has_rested_since                        is_idle_since
"""

# Each function or method of today, with the old and the new names of its parameters.
KEYWORDS = """
workbench.databases.servers.datadir_cache:DatadirCache.copy_to
    site                                    sandbox
workbench.databases.servers.datadir_cache:DatadirCache.drop
    site                                    sandbox
workbench.databases.servers.datadir_cache:DatadirCache.store
    site                                    sandbox
workbench.databases.servers.instance:Instance.__init__
    site                                    sandbox
    shelf                                   datadir_cache
workbench.databases.servers.tool_process:ToolProcess.__init__
    what                                    activity
workbench.datasets.source:DatasetSource.prepare
    workshop                                context
workbench.experiment.matrix:servers_in
    choices                                 axis_values
workbench.experiment.matrix:storages_in
    choices                                 axis_values
workbench.experiment.matrix:strategies_in
    choices                                 axis_values
workbench.experiment.plan:Plan.dump_reader_among
    cells                                   planned_variants
workbench.experiment.plan:Plan.sql
    works                                   step_plans
workbench.experiment.plan:Plan.sql_of
    cell                                    planned
    works                                   step_plans
workbench.experiment.resource_needs:find_shortages
    cell                                    planned
workbench.experiment.step_plans:StepPlans.sql
    cell                                    planned
workbench.experiment.step_plans:StepPlans.why_not
    cell                                    planned
workbench.experiment.toml_table:TomlTable.__init__
    place                                   key_path
workbench.experiment.user_paths:existing_file
    typed                                   text
workbench.experiment.user_paths:existing_folder
    typed                                   text
workbench.experiment.user_paths:local_or_remote_folder
    typed                                   text
workbench.options.storage.innodb:written_bytes_by_kind
    moved                                   changes
workbench.results.charts.heat_map:heat_map
    across                                  x_facet
    down                                    y_facet
workbench.results.charts.heat_map:variants_by_cell
    across                                  x_facet
    down                                    y_facet
workbench.results.charts.scale:linear_scale
    most_ticks                              max_ticks
workbench.results.charts.scale:logarithmic_scale
    most_ticks                              max_ticks
workbench.results.charts.scatter:scatter_chart
    across                                  x_figure
    up                                      y_figure
workbench.results.charts.timeline_charts:trial_timelines
    ink                                     colour
workbench.results.statistics.fixed_sample:support_of
    ours                                    value
    theirs                                  reference
    around_ours                             interval
    around_theirs                           reference_interval
workbench.runner.adoption:adoption_guide
    cell                                    planned
workbench.runner.answer_check:AnswerCheck.compare
    cell                                    planned
workbench.runner.answer_check:AnswerCheck.remember
    cell                                    planned
workbench.runner.capacity_check:CapacityCheck.shortages
    cell                                    planned
workbench.runner.execution:RunExecution.__init__
    record                                  recorder
workbench.runner.forecast:Forecast.seconds_left
    spent                                   elapsed
workbench.runner.housekeeping:run_lock
    waiting                                 on_wait
workbench.runner.run_context:Provisioner.installed_server
    planned                                 server
workbench.runner.run_context:Provisioner.provision
    cell                                    planned
workbench.runner.shared_loads:SharedLoads.equalise_caches
    subject                                 context
workbench.runner.shared_loads:SharedLoads.fetch
    shelf                                   datadir_cache
workbench.runner.shared_loads:SharedLoads.offer
    subject                                 context
    shelf                                   datadir_cache
workbench.runner.trial:TrialRunner.__init__
    bench                                   run_context
workbench.runner.user_config:apply_config_file
    seed                                    config_file
workbench.runtimes.base:Sandbox.__init__
    order                                   spec
workbench.runtimes.channel:Agent.within
    complaint                               message
workbench.runtimes.docker_client:DockerClient.__init__
    dialling                                dial_command
workbench.steps.support.fixed_work:FixedWork.check
    tally                                   stats
"""


def _read(table: str) -> dict[tuple[str, ...], dict[str, str]]:
    """Return a table's indented rows, by the words of the heading above them."""
    sections: dict[tuple[str, ...], dict[str, str]] = {}
    for line in table.strip().splitlines():
        if not line.startswith(" "):
            rows = sections[tuple(line.split())] = {}
        else:
            old, new = line.split()
            rows[old] = new
    return sections


def _by_module(table: str) -> dict[str, dict[str, dict[str, str]]]:
    """Return the rows of MEMBERS or KEYWORDS by module, and then by the name within that module."""
    modules: dict[str, dict[str, dict[str, str]]] = {}
    for (path,), rows in _read(table).items():
        module, name = path.split(":")
        modules.setdefault(module, {})[name] = rows
    return modules


_SECTIONS = _read(NAMES)
MOVED = {heading[0]: heading[1] for heading in _SECTIONS if len(heading) > 1}
NEW_NAMES = {
    heading[0]: {old: new if "." in new else f"{heading[-1]}.{new}" for old, new in rows.items()}
    for heading, rows in _SECTIONS.items()
}
NEW_MEMBERS, NEW_KEYWORDS = _by_module(MEMBERS), _by_module(KEYWORDS)
