/* Written by record.py. */
SECTIONS { .text.hot : { *(
.text.*10058* .text.*10077* .text.*10683* .text.*10685* .text.*10ArgMatcher* .text.*10AuthAction*
.text.*10Automation*5serve* .text.*10Automation*5tools* .text.*10Automation*8settings*
.text.*10Capability*15openclaw_policy* .text.*10Capability*15openclaw_script* .text.*10Capability*3Ord*
.text.*10Capability*5Clone* .text.*10Capability*8444* .text.*10Components* .text.*10Connection*12busy_timeout*
.text.*10Connection*13execute_batch* .text.*10Connection*18prepare_with_flags* .text.*10ConvertVec*10jsonschema*
.text.*10DebugTuple*5field* .text.*10Definition* .text.*10DirBuilder*7__create* .text.*10Dispatcher*11split_tools*
.text.*10Dispatcher*3new* .text.*10Dispatcher*4call* .text.*10Dispatcher*6caller* .text.*10Dispatcher*8as_shown*
.text.*10Dispatcher*9stand_ins* .text.*10EncodedBuf*8openclaw* .text.*10Endianness*10FileHeader*
.text.*10HeaderName*4axum* .text.*10HeaderName*9axum_core* .text.*10HostFields*9from_list* .text.*10Infallible*2Ok*
.text.*10LiveEvents* .text.*10MappedRows*10transcript* .text.*10MatchedArg* .text.*10OwnedTasks*
.text.*10PluginTool*12openclaw_api* .text.*10RequestUri* .text.*10ScalarView*13redaction_ctx*
.text.*10SchemaNode*12from_boolean* .text.*10SchemaNode*14is_valid_child* .text.*10SchemaNode*16single_validator*
.text.*10SchemaNode*17keyword_validator* .text.*10SchemaNode*4find* .text.*10SchemaNode*5Clone*
.text.*10SchemaNode*8is_valid* .text.*10Serializer*13serialize_map* .text.*10Serializer*13serialize_seq*
.text.*10Serializer*14openclaw_agent* .text.*10Serializer*15serialize_tuple* .text.*10Serializer*16openclaw_gateway*
.text.*10SessionKey* .text.*10StatusCode* .text.*10StoreFiber* .text.*10StoreInner*2vm* .text.*10Subcommand*3ops*
.text.*10Supervisor*6update* .text.*10SystemTime*3Sub* .text.*10TableIndex*3nth* .text.*10TokioSleep*
.text.*10ToolPolicy* .text.*10UnixStream*5event* .text.*10Utf8Chunks* .text.*10WasiCliCtx*16openclaw_runtime*
.text.*10WebService*5setup* .text.*10activation*8mentions* .text.*10admit_tool* .text.*10async_impl*
.text.*10async_impl*16openclaw_runtime* .text.*10big_notify*14notify_waiters* .text.*10completion*14without_images*
.text.*10completion*23give_calls_distinct_ids* .text.*10completion*3add* .text.*10contiguous* .text.*10dispatcher*3cap*
.text.*10dispatcher*8openclaw* .text.*10dying_next*12serde_saphyr* .text.*10env_secret* .text.*10extensions*8openclaw*
.text.*10filesystem*8openclaw* .text.*10find_group* .text.*10fluent_uri* .text.*10from_parts* .text.*10global_rng*
.text.*10has_server* .text.*10hyper_util*11origin_form* .text.*10hyper_util*13ConnectingTcp*
.text.*10hyper_util*13domain_as_uri* .text.*10hyper_util*13get_host_port* .text.*10hyper_util*14extract_domain*
.text.*10hyper_util*20get_non_default_port* .text.*10hyper_util*8HttpInfo* .text.*10hyper_util*9try_parse*
.text.*10instrument*16wasmtime_wasi_io* .text.*10into_parts* .text.*10jsonschema*10size_limit*
.text.*10jsonschema*11KeywordList* .text.*10jsonschema*11compile_ref* .text.*10jsonschema*12compile_impl*
.text.*10jsonschema*12unique_items* .text.*10jsonschema*13PendingTarget* .text.*10jsonschema*13get_for_draft*
.text.*10jsonschema*13locate_target* .text.*10jsonschema*14accepted_types* .text.*10jsonschema*14end_memo_scope*
.text.*10jsonschema*14into_validator* .text.*10jsonschema*15analyze_pattern* .text.*10jsonschema*15compile_big_map*
.text.*10jsonschema*15compile_minimum* .text.*10jsonschema*15keyword_is_leaf* .text.*10jsonschema*15target_location*
.text.*10jsonschema*16keyword_priority* .text.*10jsonschema*16owned_ref_target* .text.*10jsonschema*17build_fancy_regex*
.text.*10jsonschema*17compile_small_map* .text.*10jsonschema*17extract_required2*
.text.*10jsonschema*19compile_dynamic_ref* .text.*10jsonschema*19is_without_branches*
.text.*10jsonschema*20PatternEngineOptions* .text.*10jsonschema*22checked_by_unevaluated*
.text.*10jsonschema*22get_simple_type_schema* .text.*10jsonschema*23extract_ref_target_base*
.text.*10jsonschema*25compile_exclusive_minimum* .text.*10jsonschema*3new*
.text.*10jsonschema*43has_keyword_between_required_and_properties* .text.*10jsonschema*4meta*
.text.*10jsonschema*6expect* .text.*10jsonschema*6target* .text.*10jsonschema*7KeyHead* .text.*10jsonschema*8Location*
.text.*10jsonschema*8compiler* .text.*10jsonschema*8is_named* .text.*10jsonschema*9MemoScope* .text.*10make_error*
.text.*10maybe_done*11read_to_end* .text.*10memchr_raw* .text.*10of_process* .text.*10open_posts*14openclaw_agent*
.text.*10parameters* .text.*10poll_delay* .text.*10primitives*5alloc* .text.*10properties*7compile*
.text.*10properties*7matches* .text.*10range_trie*9RangeTrie* .text.*10repetition*11search_form* .text.*10resume_all*
.text.*10serde_core*11BoolVisitor* .text.*10serde_core*12has_next_key* .text.*10serde_core*13StringVisitor*
.text.*10serde_core*16has_next_element* .text.*10serde_core*25serialize_schema_property* .text.*10serde_core*6finish*
.text.*10serde_core*8Expected* .text.*10serde_json*10jsonschema* .text.*10serde_json*10unexpected*
.text.*10serde_json*12invalid_type* .text.*10serde_json*12parse_escape* .text.*10serde_json*13serialize_str*
.text.*10serde_json*14skip_to_escape* .text.*10serde_json*16parse_whitespace* .text.*10serde_json*19skip_to_escape_slow*
.text.*10serde_json*2eq* .text.*10serde_json*3Pin* .text.*10serde_json*4Read* .text.*10serde_json*5Index*
.text.*10serde_json*7Display* .text.*10serde_json*7compile* .text.*10serde_json*7end_map* .text.*10serde_json*7end_seq*
.text.*10serde_json*8IntoIter* .text.*10serde_json*9or_insert* .text.*10sparse_set*6resize* .text.*10std_detect*
.text.*10styled_str*4From* .text.*10take_along* .text.*10tokio_util*11child_token* .text.*10tokio_util*12is_cancelled*
.text.*10tokio_util*6cancel* .text.*10tokio_util*6outbox* .text.*10tokio_util*9tree_node* .text.*10transcript*4read*
.text.*10transcript*4take* .text.*10transcript*6append* .text.*10usual_file* .text.*10wasmparser*11read_reader*
.text.*10wasmparser*11read_string* .text.*10wasmparser*20internal_read_string* .text.*10wasmparser*6Parser*
.text.*10wasmparser*7exports* .text.*10wasmparser*7section* .text.*10write_char*85* .text.*11AtomicWaker*
.text.*11AuditRecord*5under* .text.*11BuildHasher*12WasmRecGroup* .text.*11BuildHasher*14regex_automata*
.text.*11BuildHasher*5tokio* .text.*11BuildHasher*6notify* .text.*11BuildHasher*8openclaw*
.text.*11ChannelSpec*10capability* .text.*11ChannelSpec*15DeserializeSeed* .text.*11ClientError*6source*
.text.*11HandleTable* .text.*11IfValidator*8is_valid* .text.*11Maintenance*6is_due* .text.*11MaybeUninit*
.text.*11NameBuckets*13get_validator* .text.*11NotNullable*8is_valid* .text.*11OpenOptions* .text.*11PhantomData*5Draft*
.text.*11PhantomData*5Route* .text.*11PluginMedia*10is_bundled* .text.*11PluginSetup*8openclaw*
.text.*11Preferences*5Store* .text.*11QueuedToken* .text.*11RandomState*12openclaw_api*
.text.*11RandomState*14openclaw_agent* .text.*11RandomState*17openclaw_registry* .text.*11RandomState*5278*
.text.*11RandomState*5alloc* .text.*11RandomState*9from_keys* .text.*11RawVecInner* .text.*11StoreCodePC*
.text.*11StoreOpaque* .text.*11StreamError*5Lower* .text.*11StringItems*8is_valid* .text.*11TableLayout*
.text.*11TrackedSeed*14ContentVisitor* .text.*11TrackedSeed*14openclaw_agent* .text.*11WasmSubType*8wasmtime*
.text.*11__build_self* .text.*11archive_due* .text.*11attachments* .text.*11bare_script*
.text.*11char_traits*18find_non_printable* .text.*11client_conn*25with_client_cert_resolver* .text.*11code_memory*
.text.*11collections*12aho_corasick* .text.*11collections*4grow* .text.*11combinators*4body* .text.*11completions*
.text.*11compress256* .text.*11environment*11search_path* .text.*11expr_to_hir* .text.*11fancy_regex*11new_options*
.text.*11fancy_regex*11push_quoted* .text.*11fancy_regex*12parse_branch* .text.*11fancy_regex*16parse_quantifier*
.text.*11fancy_regex*16write_quantifier* .text.*11fancy_regex*19optional_whitespace*
.text.*11fancy_regex*20options_to_rabuilder* .text.*11fancy_regex*22compile_inner_from_hir* .text.*11fancy_regex*4Expr*
.text.*11fancy_regex*8Resolver* .text.*11fancy_regex*8optimize* .text.*11fancy_regex*8parse_re* .text.*11find_unread*
.text.*11for_account* .text.*11get_or_init*8openclaw* .text.*11host_static*14RequestOptions* .text.*11host_tables*
.text.*11insert_tail*13MediaProvider* .text.*11live_events* .text.*11load_config* .text.*11maintenance*5prune*
.text.*11new_channel* .text.*11parking_lot*15notify_one_slow* .text.*11parking_lot*8RawMutex* .text.*11parse_exact*
.text.*11path_router* .text.*11preferences*14openclaw_agent* .text.*11preferences*6Agents* .text.*11push_export*
.text.*11rand_chacha*4guts* .text.*11read_events* .text.*11referencing* .text.*11referencing*8resolver*
.text.*11rustc_entry*5alloc* .text.*11send_policy*13check_sending* .text.*11send_policy*8Channels* .text.*11session_for*
.text.*11set_nodelay* .text.*11shani_cpuid* .text.*11shared_drop* .text.*11show_typing* .text.*11skip_blanks*
.text.*11stackswitch* .text.*11starts_with*9addr2line* .text.*11static_drop* .text.*11stop_signal* .text.*11string_pool*
.text.*11tool_result* .text.*11trampolines*13resource_drop* .text.*11tungstenite*17derive_accept_key*
.text.*11tungstenite*19from_partially_read* .text.*11tungstenite*6client* .text.*11tungstenite*7TryFrom*
.text.*11update_menu* .text.*12AccountInbox*12openclaw_api* .text.*12AgentOptions* .text.*12ChannelRules*6gather*
.text.*12Conversation*15DeserializeSeed* .text.*12Deserializer*5Slice* .text.*12DirectiveSet* .text.*12ExportLookup*
.text.*12GuestIndices* .text.*12HostResource*16wasmtime_wasi_io* .text.*12HostResource*18wasmtime_wasi_http*
.text.*12HostResource*6Socket* .text.*12Instantiator* .text.*12NetworkAudit* .text.*12PluginPolicy*
.text.*12ProviderSpec*12preset_grant* .text.*12ProviderSpec*15DeserializeSeed* .text.*12ProxyIndices*
.text.*12RefValidator*8is_valid* .text.*12SandboxModes* .text.*12SenderScopes*7by_name*
.text.*12SerializeMap*15openclaw_script* .text.*12SerializeMap*3end* .text.*12SerializeMap*5Value*
.text.*12SerializeSeq*16openclaw_browser* .text.*12StaticHostFn*6script* .text.*12StaticMemory* .text.*12TrieSetSlice*
.text.*12WasiHttpView* .text.*12WasmFuncType*15trampoline_type* .text.*12___is_enabled*
.text.*12aho_corasick*13new_unchecked* .text.*12aho_corasick*13noncontiguous* .text.*12aho_corasick*3add*
.text.*12aho_corasick*5build* .text.*12aho_corasick*7find_at* .text.*12anchor_store*4core* .text.*12arg_internal*
.text.*12attach_files* .text.*12check_health* .text.*12choose_agent* .text.*12clap_builder*14CommandFactory*
.text.*12clap_builder*14groups_for_arg* .text.*12clap_builder*14required_graph* .text.*12clap_builder*15BoolValueParser*
.text.*12clap_builder*15try_get_matches* .text.*12clap_builder*17__build_subcommand*
.text.*12clap_builder*19get_possible_values* .text.*12clap_builder*19subcommand_internal*
.text.*12clap_builder*21__propagate_subcommand* .text.*12clap_builder*23get_required_usage_from*
.text.*12clap_builder*4push* .text.*12clap_builder*4wrap* .text.*12clap_builder*5about* .text.*12clap_builder*6parser*
.text.*12clap_builder*9__do_parse* .text.*12command_name* .text.*12deserializer*12next_element*
.text.*12deserializer*16expect_map_start* .text.*12deserializer*16take_scalar_view*
.text.*12deserializer*21take_empty_collection* .text.*12deserializer*23mapping_location_guards* .text.*12front_matter*
.text.*12hyper_rustls*6legacy* .text.*12jsonc_parser*12parse_to_ast* .text.*12jsonc_parser*3ast*
.text.*12jsonc_parser*7Scanner* .text.*12lookup_vmdef* .text.*12lower_string* .text.*12memory_files*8has_data*
.text.*12model_stream*22add_to_linker_instance* .text.*12multi_thread*16worker_to_notify*
.text.*12multi_thread*30end_processing_scheduled_tasks* .text.*12multi_thread*6worker* .text.*12multi_thread*7release*
.text.*12next_element*8wasmtime* .text.*12notify_types*15EventAttributes* .text.*12openclaw_api*14own_executable*
.text.*12openclaw_api*2is* .text.*12openclaw_api*4Call* .text.*12openclaw_api*4join* .text.*12openclaw_api*4spec*
.text.*12openclaw_api*4text* .text.*12openclaw_api*5Clone* .text.*12openclaw_api*5Mount* .text.*12openclaw_api*5Reply*
.text.*12openclaw_api*5parse* .text.*12openclaw_api*6Digest* .text.*12openclaw_api*6stream*
.text.*12openclaw_api*7Display* .text.*12openclaw_api*8ToolCall* .text.*12openclaw_api*8deadline*
.text.*12openclaw_mcp*8list_new* .text.*12openclaw_net*11Destination* .text.*12openclaw_net*13place_in_head*
.text.*12openclaw_net*15trusting_nobody* .text.*12openclaw_net*3new* .text.*12openclaw_net*4body*
.text.*12openclaw_net*5place* .text.*12openclaw_net*5scope* .text.*12openclaw_net*6answer*
.text.*12openclaw_net*6choose* .text.*12openclaw_net*6number* .text.*12openclaw_net*6permit*
.text.*12openclaw_net*7builder* .text.*12openclaw_net*8resolver* .text.*12openclaw_web*3Web* .text.*12openclaw_web*3new*
.text.*12openclaw_web*7Service* .text.*12oxc_traverse*4core* .text.*12pad_integral* .text.*12parse_answer*
.text.*12parse_number*12openclaw_api* .text.*12random_state*3new* .text.*12read_session* .text.*12reap_orphans*
.text.*12regex_syntax*4Drop* .text.*12regex_syntax*5class* .text.*12regex_syntax*6Concat* .text.*12regex_syntax*6Parser*
.text.*12regex_syntax*6concat* .text.*12regex_syntax*8ClassSet* .text.*12regex_syntax*9translate* .text.*12resume_fiber*
.text.*12run_in_order* .text.*12scheduled_io* .text.*12serde_saphyr*13parse_scalars*
.text.*12serde_saphyr*14BudgetEnforcer* .text.*12serde_saphyr*15enter_container*
.text.*12serde_saphyr*18capture_node_inner* .text.*12serde_saphyr*22canonical_node_key_tag*
.text.*12serde_saphyr*23resolve_recursive_alias* .text.*12serde_saphyr*4hash* .text.*12serde_saphyr*7KeyNode*
.text.*12server_scope* .text.*12set_redactor* .text.*12settle_names* .text.*12shared_clone*
.text.*12split_at_mut*10jsonschema* .text.*12static_clone* .text.*12to_lowercase* .text.*12to_uppercase*
.text.*12tracing_core* .text.*12web_services* .text.*13AlignedLength*19accessible_reserved*
.text.*13ChannelAction*17openclaw_channels* .text.*13ClassSetUnion*4push* .text.*13ComponentType*9typecheck*
.text.*13PercentDecode* .text.*13PluginChannel*3act* .text.*13RawTableInner*17find_insert_index*
.text.*13RawTableInner*17new_uninitialized* .text.*13RawTableInner*31find_or_find_insert_index_inner*
.text.*13SecretRequest*15DeserializeSeed* .text.*13SplitInternal* .text.*13UnsyncBoxBody*10poll_frame*
.text.*13WasiRandomCtx* .text.*13WorkerMetrics*13set_thread_id* .text.*13add_to_linker* .text.*13check_enabled*
.text.*13check_exports* .text.*13clone_subtree*10Capability* .text.*13clone_subtree*6String*
.text.*13copy_to_bytes*8openclaw* .text.*13data_encoding*6encode* .text.*13drop_in_place*10Capability*
.text.*13drop_in_place*10Dispatcher* .text.*13drop_in_place*10PluginTool* .text.*13drop_in_place*10jsonschema*
.text.*13drop_in_place*11InstancePre* .text.*13drop_in_place*11tungstenite* .text.*13drop_in_place*12clap_builder*
.text.*13drop_in_place*12serde_saphyr* .text.*13drop_in_place*13PluginService* .text.*13drop_in_place*13close_orphans*
.text.*13drop_in_place*13delete_stored* .text.*13drop_in_place*14openclaw_media*
.text.*13drop_in_place*14openclaw_nodes* .text.*13drop_in_place*14regex_automata*
.text.*13drop_in_place*15openclaw_config* .text.*13drop_in_place*15openclaw_policy*
.text.*13drop_in_place*15openclaw_skills* .text.*13drop_in_place*16CompressionCache*
.text.*13drop_in_place*16ConnectorService* .text.*13drop_in_place*16boxed_clone_sync*
.text.*13drop_in_place*16wasmtime_wasi_io* .text.*13drop_in_place*17openclaw_registry*
.text.*13drop_in_place*18wasmtime_wasi_http* .text.*13drop_in_place*3Ast* .text.*13drop_in_place*3Job*
.text.*13drop_in_place*3Key* .text.*13drop_in_place*3Run* .text.*13drop_in_place*3Vec* .text.*13drop_in_place*3hir*
.text.*13drop_in_place*3std* .text.*13drop_in_place*4Path* .text.*13drop_in_place*4rand* .text.*13drop_in_place*4turn*
.text.*13drop_in_place*5Block* .text.*13drop_in_place*5Model* .text.*13drop_in_place*5Parts*
.text.*13drop_in_place*5Saved* .text.*13drop_in_place*5State* .text.*13drop_in_place*5handy*
.text.*13drop_in_place*5inbox* .text.*13drop_in_place*5store* .text.*13drop_in_place*5tools*
.text.*13drop_in_place*5value* .text.*13drop_in_place*6FnOnce* .text.*13drop_in_place*6Method*
.text.*13drop_in_place*6Option* .text.*13drop_in_place*6Plugin* .text.*13drop_in_place*6Recent*
.text.*13drop_in_place*6invoke* .text.*13drop_in_place*6outbox* .text.*13drop_in_place*6resume*
.text.*13drop_in_place*6secret* .text.*13drop_in_place*6webpki* .text.*13drop_in_place*7Contact*
.text.*13drop_in_place*7Content* .text.*13drop_in_place*7Encoder* .text.*13drop_in_place*7GcStore*
.text.*13drop_in_place*7Profile* .text.*13drop_in_place*7WebSpec* .text.*13drop_in_place*7analyze*
.text.*13drop_in_place*7catalog* .text.*13drop_in_place*7channel* .text.*13drop_in_place*7message*
.text.*13drop_in_place*7resolve* .text.*13drop_in_place*8Provider* .text.*13drop_in_place*8Resolver*
.text.*13drop_in_place*8ToolSpec* .text.*13drop_in_place*8manifest* .text.*13drop_in_place*8rusqlite*
.text.*13drop_in_place*8settings* .text.*13drop_in_place*9Authority* .text.*13drop_in_place*9MediaSpec*
.text.*13drop_in_place*9RunResult* .text.*13drop_in_place*9TcpStream* .text.*13drop_in_place*9TurnError*
.text.*13drop_in_place*9start_due* .text.*13drop_in_place*9websocket* .text.*13fallback_hash*13write_over_16*
.text.*13granit_parser*3str* .text.*13insecure_seed* .text.*13new_immutable* .text.*13next_key_seed*11PhantomData*
.text.*13openclaw_exec*3Key* .text.*13openclaw_exec*3new* .text.*13openclaw_exec*5Agent* .text.*13openclaw_exec*5known*
.text.*13openclaw_exec*6Layers* .text.*13openclaw_exec*7profile* .text.*13parse_integer*12openclaw_api*
.text.*13reports_units*15openclaw_policy* .text.*13reserve_inner* .text.*13serialization*
.text.*13serialize_key*14openclaw_files* .text.*13shared_v_drop* .text.*13subschema_for*14openclaw_agent*
.text.*13subschema_for*15openclaw_config* .text.*13subschema_for*17openclaw_channels* .text.*13subschema_for*8find_ref*
.text.*13table_growing* .text.*13to_flag_value* .text.*13type_registry*
.text.*13wasmtime_wasi*32add_to_linker_with_options_async* .text.*13wasmtime_wasi*3ctx* .text.*13wasmtime_wasi*4exit*
.text.*13wasmtime_wasi*6clocks* .text.*13write_batches* .text.*13write_headers* .text.*14AnyOfValidator*8is_valid*
.text.*14BrokenDownTime*7to_date* .text.*14ComponentTypes*10serde_core* .text.*14ConfigTunables*
.text.*14ContentVisitor*12openclaw_api* .text.*14CryptoProvider*4fips* .text.*14GeneralPurpose*6Engine*
.text.*14GroupInfoInner* .text.*14INotifyWatcher*18from_event_handler* .text.*14IndirectNaming*3new*
.text.*14LinkerInstance*16openclaw_runtime* .text.*14LinkerInstance*16wasmtime_wasi_io* .text.*14ModuleWithCode*
.text.*14OneOfValidator*17object_candidates* .text.*14ParsedTimeZone* .text.*14ResourceTables*
.text.*14SearchSettings*4read* .text.*14WorkspaceRules*8add_pair* .text.*14__set_extension*
.text.*14as_header_name*16openclaw_gateway* .text.*14box_new_uninit* .text.*14build_from_nfa*
.text.*14cap_primitives*14compute_oflags* .text.*14cap_primitives*9open_impl* .text.*14do_count_chars*
.text.*14driftsort_main*15openclaw_skills* .text.*14encode_and_end*8openclaw* .text.*14extend_trusted*4core*
.text.*14handle_inotify* .text.*14into_boxed_str* .text.*14is_secret_name* .text.*14keep_listening*
.text.*14memory_growing* .text.*14openclaw_agent*11make_hasher* .text.*14openclaw_agent*3Job*
.text.*14openclaw_agent*3all* .text.*14openclaw_agent*4lane* .text.*14openclaw_agent*4load*
.text.*14openclaw_agent*4turn* .text.*14openclaw_agent*4wait* .text.*14openclaw_agent*5is_on*
.text.*14openclaw_agent*5start* .text.*14openclaw_agent*6Letter* .text.*14openclaw_agent*6accept*
.text.*14openclaw_agent*6define* .text.*14openclaw_agent*6finish* .text.*14openclaw_agent*6models*
.text.*14openclaw_agent*6prompt* .text.*14openclaw_agent*7Outcome* .text.*14openclaw_agent*7Summary*
.text.*14openclaw_agent*7context* .text.*14openclaw_agent*7fill_in* .text.*14openclaw_agent*7footing*
.text.*14openclaw_agent*7name_at* .text.*14openclaw_agent*7request* .text.*14openclaw_agent*8Exposure*
.text.*14openclaw_agent*8settings* .text.*14openclaw_agent*9workspace* .text.*14openclaw_files*10runs_alone*
.text.*14openclaw_files*15granted_folders* .text.*14openclaw_files*4keys* .text.*14openclaw_files*5build*
.text.*14openclaw_files*5tools* .text.*14openclaw_media*3map* .text.*14openclaw_media*6Studio*
.text.*14openclaw_nodes*7pairing* .text.*14openclaw_store*11peak_memory* .text.*14openclaw_store*15commit_together*
.text.*14openclaw_store*3std* .text.*14openclaw_store*4find* .text.*14openclaw_store*4open*
.text.*14openclaw_store*5Audit* .text.*14openclaw_store*5flush* .text.*14openclaw_store*5start*
.text.*14openclaw_store*5write* .text.*14openclaw_store*6access* .text.*14openclaw_store*6create*
.text.*14property_names*7compile* .text.*14regex_automata*22minimum_cache_capacity* .text.*14regex_automata*8Compiler*
.text.*14reserve_rehash*22wasmtime_internal_core* .text.*14resource_table* .text.*14set_join_waker*
.text.*14shared_v_clone* .text.*14target_lexicon*21default_binary_format* .text.*14target_lexicon*3str*
.text.*14typecheck_enum* .text.*15963* .text.*15AccountSettings* .text.*15BlockingContext*
.text.*15BytesToHexChars*12openclaw_api* .text.*15DateTimePrinter* .text.*15DeserializeSeed*12openclaw_api*
.text.*15DeserializeSeed*16openclaw_runtime* .text.*15InnerConnection*7prepare* .text.*15MapDeserializer*3new*
.text.*15MemoryImageSlot* .text.*15OperatingSystem*2eq* .text.*15PrettyFormatter*8openclaw*
.text.*15RegistrationSet*8allocate* .text.*15SchemaGenerator*11GroupPolicy* .text.*15SchemaGenerator*11preferences*
.text.*15SchemaGenerator*13SubagentModel* .text.*15SchemaGenerator*13ThinkingLevel*
.text.*15SchemaGenerator*14DirectSettings* .text.*15SchemaGenerator*14openclaw_agent*
.text.*15SchemaGenerator*15CommandSettings* .text.*15SchemaGenerator*15SubagentOptions*
.text.*15SchemaGenerator*15openclaw_config* .text.*15SchemaGenerator*17openclaw_channels*
.text.*15SchemaGenerator*25definitions_path_stripped* .text.*15SchemaGenerator*5Group* .text.*15SchemaGenerator*6Source*
.text.*15SchemaGenerator*7ReplyTo* .text.*15SchemaGenerator*8DmPolicy* .text.*15SchemaGenerator*8Thinking*
.text.*15SchemaGenerator*9Community* .text.*15SenderDropGuard* .text.*15SeqDeserializer*17openclaw_channels*
.text.*15SplitWhitespace*7051* .text.*15WasiHttpCtxView*16outgoing_handler* .text.*15WatchDescriptor*2eq*
.text.*15append_elements*13chromiumoxide* .text.*15assign_commands* .text.*15batch_semaphore* .text.*15can_read_output*
.text.*15copy_from_slice* .text.*15deserialize_any*17openclaw_channels* .text.*15first_to_answer*16openclaw_runtime*
.text.*15from_utf8_lossy* .text.*15func_wrap_async*16wasmtime_wasi_io* .text.*15handle_messages*
.text.*15hash_elem_using*7reqwest* .text.*15isa_constructor* .text.*15next_code_point*4rmcp*
.text.*15next_value_seed*15openclaw_script* .text.*15open_with_flags* .text.*15openclaw_config*10assignment*
.text.*15openclaw_config*11ModelChoice* .text.*15openclaw_config*15remember_secret*
.text.*15openclaw_config*17require_variables* .text.*15openclaw_config*3get* .text.*15openclaw_config*4join*
.text.*15openclaw_config*4load* .text.*15openclaw_config*4next* .text.*15openclaw_config*4take*
.text.*15openclaw_config*5files* .text.*15openclaw_config*5merge* .text.*15openclaw_config*5paths*
.text.*15openclaw_config*6expand* .text.*15openclaw_config*6extend* .text.*15openclaw_config*7Default*
.text.*15openclaw_config*8Document* .text.*15openclaw_config*8branches* .text.*15openclaw_config*8redactor*
.text.*15openclaw_config*8restrict* .text.*15openclaw_config*9variables* .text.*15openclaw_policy*5Scope*
.text.*15openclaw_policy*5agent* .text.*15openclaw_policy*6Reader* .text.*15openclaw_policy*6schema*
.text.*15openclaw_policy*7catalog* .text.*15openclaw_policy*7network* .text.*15openclaw_policy*7same_id*
.text.*15openclaw_policy*8requests* .text.*15openclaw_script*7is_code* .text.*15openclaw_skills*16bundled_override*
.text.*15openclaw_skills*16is_variable_name* .text.*15openclaw_skills*4Gate* .text.*15openclaw_skills*4SPEC*
.text.*15openclaw_skills*4line* .text.*15openclaw_skills*4scan* .text.*15openclaw_skills*5roots*
.text.*15openclaw_skills*5shown* .text.*15openclaw_skills*5watch* .text.*15openclaw_skills*6header*
.text.*15openclaw_skills*6reason* .text.*15openclaw_skills*6status* .text.*15openclaw_skills*7library*
.text.*15openclaw_skills*8Obstacle* .text.*15openclaw_skills*9AgentList* .text.*15openclaw_skills*9drop_slow*
.text.*15openclaw_skills*9skill_set* .text.*15serialize_entry*12openclaw_api* .text.*15shared_v_to_vec*
.text.*15typecheck_tuple* .text.*16CanonicalAbiInfo*17next_field32_size* .text.*16CompactFormatter*14openclaw_agent*
.text.*16CompactFormatter*16openclaw_runtime* .text.*16CompactFormatter*6String* .text.*16CompactFormatter*7message*
.text.*16ConnectorService*24connect_with_maybe_proxy* .text.*16HostOutgoingBody* .text.*16Http1Transaction*
.text.*16PrimitiveVisitor*15openclaw_script* .text.*16RestoreOnPending*3ops* .text.*16SupportedKxGroup*4name*
.text.*16TimeZoneDatabase* .text.*16add_single_watch* .text.*16cranelift_entity*16module_artifacts*
.text.*16into_boxed_slice*16openclaw_runtime* .text.*16into_slice_range* .text.*16jsonschema_regex*17Ecma262Translator*
.text.*16jsonschema_regex*23escape_class_set_syntax* .text.*16jsonschema_regex*8sequence*
.text.*16jsonschema_regex*9translate* .text.*16jsonschema_value*4core* .text.*16jsonschema_value*5Value*
.text.*16jsonschema_value*5equal* .text.*16list_new_servers* .text.*16module_artifacts*4core*
.text.*16module_artifacts*8func_loc* .text.*16note_owners_chat* .text.*16openclaw_browser*4load*
.text.*16openclaw_browser*9into_tool* .text.*16openclaw_gateway*3map* .text.*16openclaw_gateway*5guard*
.text.*16openclaw_gateway*6attach* .text.*16openclaw_gateway*6attend* .text.*16openclaw_gateway*6events*
.text.*16openclaw_gateway*6logins* .text.*16openclaw_gateway*6router* .text.*16openclaw_gateway*6server*
.text.*16openclaw_gateway*7publish* .text.*16openclaw_gateway*8announce* .text.*16openclaw_gateway*8settings*
.text.*16openclaw_gateway*9read_body* .text.*16openclaw_runtime*3new* .text.*16openclaw_runtime*3set*
.text.*16openclaw_runtime*4Pipe* .text.*16openclaw_runtime*4Sink* .text.*16openclaw_runtime*4link*
.text.*16openclaw_runtime*4load* .text.*16openclaw_runtime*4tick* .text.*16openclaw_runtime*5probe*
.text.*16openclaw_runtime*5store* .text.*16openclaw_runtime*6config* .text.*16openclaw_runtime*7compile*
.text.*16openclaw_runtime*7deliver* .text.*16openclaw_runtime*7prepare* .text.*16openclaw_runtime*7revoked*
.text.*16openclaw_runtime*8Database* .text.*16openclaw_runtime*8Incoming* .text.*16openclaw_runtime*8function*
.text.*16openclaw_runtime*8manifest* .text.*16openclaw_runtime*8observer* .text.*16parking_lot_core*11parking_lot*
.text.*16push_with_handle*17openclaw_registry* .text.*16select_subagents*14openclaw_agent* .text.*16typecheck_record*
.text.*16wasmtime_environ*20alternate_lookup_key* .text.*16wasmtime_environ*7HostPtr*
.text.*16wasmtime_environ*7runtime* .text.*16wasmtime_environ*8Tunables* .text.*16worker_timed_out*
.text.*17ClassUnicodeRange*12canonicalize* .text.*17ModuleRuntimeInfo*8new_bare*
.text.*17NullProfilerAgent*15register_module* .text.*17ParsedTransitions*19add_with_type_index*
.text.*17PendingSchemaNode*10initialize* .text.*17PendingSchemaNode*3set* .text.*17StringValueParser*15possible_values*
.text.*17ValidationContext*5enter* .text.*17advance_unchecked* .text.*17cranelift_codegen*6lookup*
.text.*17cranelift_codegen*7Builder* .text.*17into_boxed_os_str* .text.*17join_generic_copy*14openclaw_agent*
.text.*17join_generic_copy*14openclaw_media* .text.*17join_generic_copy*17openclaw_channels*
.text.*17json_schema_impls*11json_schema* .text.*17openclaw_channels*11make_hasher* .text.*17openclaw_channels*3Vec*
.text.*17openclaw_channels*3act* .text.*17openclaw_channels*3add* .text.*17openclaw_channels*5Clone*
.text.*17openclaw_channels*5check* .text.*17openclaw_channels*5id_of* .text.*17openclaw_channels*5judge*
.text.*17openclaw_channels*5lines* .text.*17openclaw_channels*5serve* .text.*17openclaw_channels*6answer*
.text.*17openclaw_channels*6format* .text.*17openclaw_channels*6roster* .text.*17openclaw_channels*6tables*
.text.*17openclaw_channels*7enqueue* .text.*17openclaw_channels*7receive* .text.*17openclaw_channels*8Outgoing*
.text.*17openclaw_channels*8dispatch* .text.*17openclaw_channels*8standing* .text.*17openclaw_registry*4file*
.text.*17openclaw_registry*5Stamp* .text.*17openclaw_registry*5setup* .text.*17openclaw_registry*6plugin*
.text.*17openclaw_registry*7Catalog* .text.*17openclaw_registry*8accounts* .text.*17openclaw_registry*8discover*
.text.*17openclaw_registry*9candidate* .text.*17openclaw_registry*9read_file* .text.*17process_innermost*
.text.*17shallow_clone_vec* .text.*17tokio_tungstenite*4http* .text.*17transact_redoable*12end_subagent*
.text.*17typecheck_variant* .text.*18ClientNotification*10find_block* .text.*18MapRefDeserializer*14openclaw_agent*
.text.*18MapRefDeserializer*15openclaw_skills* .text.*18add_watch_by_event* .text.*18allocate_for_slice*4rmcp*
.text.*18cancellation_token*4core* .text.*18compare_components* .text.*18content_unexpected*
.text.*18format_escaped_str*15PrettyFormatter* .text.*18get_content_length* .text.*18initialize_or_wait*
.text.*18parse_header_value* .text.*18set_content_length* .text.*18to_str_from_memory* .text.*18transition_to_idle*
.text.*18wasmtime_wasi_http*13ComponentType* .text.*18wasmtime_wasi_http*22HostIncomingBodyStream*
.text.*18wasmtime_wasi_http*26HostFutureIncomingResponse* .text.*18wasmtime_wasi_http*7mutable*
.text.*18wasmtime_wasi_http*7streams* .text.*19ConnectingTcpRemote*7reqwest* .text.*19default_read_to_end*2fs*
.text.*19drop_and_deallocate*5Error* .text.*19flat_map_take_entry* .text.*19hashmap_random_keys*
.text.*19instantiate_and_run*10StopReason* .text.*19queue_watch_removal*
.text.*19serde_path_to_error*16openclaw_gateway* .text.*19shrink_impl_runtime* .text.*1__*11SecretInput*
.text.*20create_blocking_pool* .text.*20json_schema_internal*15openclaw_skills* .text.*20json_schema_internal*6Option*
.text.*20level_in_environment* .text.*20linear_lower_to_flat*16openclaw_runtime* .text.*20promotable_even_drop*
.text.*20signal_hook_registry* .text.*21OrderedKeywordWrapper* .text.*21additional_properties*7compile*
.text.*21promotable_even_clone* .text.*22BigPropertiesValidator*8is_valid* .text.*22fallible_with_capacity*5alloc*
.text.*22linear_lower_to_memory*16openclaw_runtime* .text.*22wasmtime_internal_core*7Display*
.text.*23ModuleInternedTypeIndex*10try_resize* .text.*23last_modified_from_file*
.text.*24SmallPropertiesValidator*8is_valid* .text.*24___deserialize_content_v1*14openclaw_agent*
.text.*24buffer_capacity_required* .text.*24validate_authority_bytes* .text.*25insertion_sort_shift_left*4path*
.text.*25insertion_sort_shift_left*6String* .text.*25validate_inbounds_dynamic*
.text.*27SingleItemRequiredValidator*8is_valid* .text.*27linux_android_with_fallback*4init*
.text.*27wasmtime_internal_cranelift*7builder* .text.*28___rust_begin_short_backtrace*6notify*
.text.*28linear_lift_list_from_memory*16openclaw_runtime* .text.*28lower_pointer_pair_to_memory*
.text.*29AdditionalPropertiesValidator*8is_valid* .text.*2Id* .text.*2db*8zoneinfo* .text.*2fs*14read_to_string*
.text.*2fs*4Read* .text.*2fs*7ReadDir* .text.*2fs*7set_len* .text.*2h1*5State* .text.*2io*12Registration*
.text.*2io*4kind* .text.*2io*7streams* .text.*2io*8tempfile* .text.*2io*9flush_buf* .text.*2tz*3sys* .text.*2tz*6Parser*
.text.*2tz*8TimeZone* .text.*2vm*11memory_grow* .text.*2vm*3raw* .text.*2vm*5Table* .text.*2vm*6Memory*
.text.*2vm*7pooling* .text.*2vm*8instance* .text.*2vm*9new_epoch* .text.*30check_compatible_with_isa_flag*
.text.*32arcinner_layout_for_value_layout* .text.*33check_compatible_with_shared_flag* .text.*3Any*7type_id*
.text.*3Arc*10WebService* .text.*3Arc*10jsonschema* .text.*3Arc*11fancy_regex* .text.*3Arc*11get_or_init*
.text.*3Arc*14regex_automata* .text.*3Arc*17openclaw_channels* .text.*3Arc*4tool* .text.*3Arc*5Trace*
.text.*3Arc*6client* .text.*3Arc*7exports* .text.*3Arg*12value_parser* .text.*3Arg*5Clone* .text.*3Box*5btree*
.text.*3Cow*15oxc_transformer* .text.*3Hir*3Vec* .text.*3Key*4core* .text.*3Map*14possible_value* .text.*3Mut*3Vec*
.text.*3One* .text.*3Uri*5Clone* .text.*3Vec*15openclaw_config* .text.*3Vec*15openclaw_skills*
.text.*3Vec*17UnitSectionOffset* .text.*3Vec*3Cow* .text.*3Vec*5Bytes* .text.*3Vec*5Clone* .text.*3Vec*5Doubt*
.text.*3Vec*6Bundle* .text.*3Vec*6notify* .text.*3Vec*7runtime* .text.*3Vec*8Subagent* .text.*3Vec*9typecheck*
.text.*3add*3std* .text.*3all*8openclaw* .text.*3any*10extensions* .text.*3app* .text.*3app*3new*
.text.*3buf*15SerializeStruct* .text.*3cmp*10jsonschema* .text.*3ffi*10dying_next* .text.*3ffi*7CString*
.text.*3fmt*10serde_core* .text.*3fmt*3pad* .text.*3fmt*5write* .text.*3fmt*6format* .text.*3fmt*8openclaw*
.text.*3fmt*9Arguments* .text.*3get* .text.*3hir*10repetition* .text.*3hir*12ClassUnicode* .text.*3imp*4poll*
.text.*3imp*5Guard* .text.*3imp*6String* .text.*3imp*7Display* .text.*3key*11secret_keys*
.text.*3key*17openclaw_registry* .text.*3log*4Line* .text.*3log*4init* .text.*3map*6Record* .text.*3map*8generate*
.text.*3mcp*6routes* .text.*3mio*3tcp* .text.*3net*14read_ipv4_addr* .text.*3net*16openclaw_runtime*
.text.*3net*7Display* .text.*3net*9peer_addr* .text.*3now* .text.*3num*14openclaw_agent* .text.*3num*8LowerHex*
.text.*3ptr*11referencing* .text.*3ptr*12RawStatement* .text.*3row*4Rows* .text.*3ser*14openclaw_store*
.text.*3ser*17openclaw_channels* .text.*3sip*11Sip13Rounds* .text.*3std*15openclaw_skills* .text.*3std*3env*
.text.*3std*4Path* .text.*3std*4cell* .text.*3std*5Write* .text.*3std*5futex* .text.*3std*5watch* .text.*3std*6thread*
.text.*3std*7process* .text.*3std*9write_all* .text.*3str*10jsonschema* .text.*3str*11referencing*
.text.*3str*12openclaw_api* .text.*3str*15openclaw_skills* .text.*3str*16wasmtime_environ* .text.*3str*2_EC*
.text.*3str*5rfind* .text.*3str*7pattern* .text.*3str*8converts* .text.*3sys*12thread_local* .text.*3sys*2fs*
.text.*3sys*4unix* .text.*3tcp*10AsyncWrite* .text.*3tcp*9poll_read* .text.*3udp*10local_addr*
.text.*3uri*11from_shared* .text.*3uri*2eq* .text.*3uri*4host* .text.*3uri*7Display* .text.*3url*
.text.*3vec*10jsonschema* .text.*3vec*12clap_builder* .text.*3web*2de* .text.*3x86*5xsave* .text.*4Conn*3net*
.text.*4Exec*5tools* .text.*4Func* .text.*4Hash*4rmcp* .text.*4Into*3Box* .text.*4Iter*7Profile* .text.*4Json*
.text.*4Once*2rt* .text.*4Post*14openclaw_agent* .text.*4Size*5bytes* .text.*4Span*8openclaw*
.text.*4Tool*11unavailable* .text.*4Uuid* .text.*4Weak*10jsonschema* .text.*4axum*5boxed* .text.*4axum*7routing*
.text.*4body*4chan* .text.*4bstr*3fmt* .text.*4cell*7RefCell* .text.*4char*7methods* .text.*4conn*6Server*
.text.*4core*12serde_saphyr* .text.*4core*13RawTableInner* .text.*4core*6Hasher* .text.*4core*6accept*
.text.*4core*7Builder* .text.*4core*8schemars* .text.*4core*9ends_with* .text.*4core*9field_map*
.text.*4core*9write_str* .text.*4date*8HttpDate* .text.*4func*7options* .text.*4hash*14openclaw_store*
.text.*4host*19HostOutgoingRequest* .text.*4host*20HostIncomingResponse* .text.*4host*8FieldMap*
.text.*4http*10Connection* .text.*4http*10from_bytes* .text.*4http*2de* .text.*4http*3Vec* .text.*4http*7connect*
.text.*4http*9parse_hdr* .text.*4iter*7exports* .text.*4itoa*3fmt* .text.*4list*7Channel* .text.*4lock*4read*
.text.*4main* .text.*4memo* .text.*4menu*10Dispatcher* .text.*4meta*3new* .text.*4mpmc*3new* .text.*4mpmc*6Sender*
.text.*4mpsc*13ProviderEvent* .text.*4mpsc*6Option* .text.*4node*7Profile* .text.*4path*3pop*
.text.*4poll*17openclaw_channels* .text.*4pool*7Spawner* .text.*4read*15oxc_transformer* .text.*4read*5inner*
.text.*4sha1*8compress* .text.*4sha2*7x86_sha* .text.*4show*4open* .text.*4show*6survey* .text.*4sync*15openclaw_config*
.text.*4sync*18wasmtime_wasi_http* .text.*4sync*2Fn* .text.*4sync*3set* .text.*4sync*6Shared* .text.*4sync*6skills*
.text.*4sync*7runtime* .text.*4tags* .text.*4task*9wake_join* .text.*4time*5sleep* .text.*4tool*3new*
.text.*4turn*5tools* .text.*4util*4rand* .text.*4util*5state* .text.*4util*7tmpname* .text.*4util*8wake_all*
.text.*4want*5Giver* .text.*5Bytes*5Range* .text.*5Entry*14openclaw_agent* .text.*5Entry*5check* .text.*5Flags*3new*
.text.*5FnMut*6Result* .text.*5Group*11json_schema* .text.*5Inner*3add* .text.*5Media*8openclaw* .text.*5Nodes*5tools*
.text.*5OsStr* .text.*5Reach*4read* .text.*5Rules*4read* .text.*5Terms*2of* .text.*5Timer* .text.*5Value*10ConvertVec*
.text.*5Value*15openclaw_config* .text.*5Value*16openclaw_runtime* .text.*5Value*5Clone* .text.*5Value*9SliceRead*
.text.*5Watch*11RandomState* .text.*5alloc*11oxc_codegen* .text.*5alloc*11referencing* .text.*5alloc*13with_capacity*
.text.*5alloc*18openclaw_databases* .text.*5alloc*4Lift* .text.*5alloc*4from* .text.*5alloc*5Lower*
.text.*5alloc*5Nodes* .text.*5alloc*7Display* .text.*5alloc*7Keyword* .text.*5alloc*7reqwest* .text.*5alloc*8grow_one*
.text.*5alloc*9typecheck* .text.*5alloc*9write_str* .text.*5array*10jsonschema* .text.*5array*4recv* .text.*5audit*3new*
.text.*5bytes*16openclaw_gateway* .text.*5bytes*8split_to* .text.*5debug*12ContextError* .text.*5drift*4scan*
.text.*5drift*5Skill* .text.*5entry*16openclaw_browser* .text.*5enum_*10serde_json* .text.*5error*7map_err*
.text.*5exact* .text.*5flags* .text.*5guard*8openclaw* .text.*5hyper*4Body* .text.*5hyper*4date* .text.*5hyper*7reqwest*
.text.*5impls*14openclaw_agent* .text.*5impls*16openclaw_gateway* .text.*5inbox*5close* .text.*5inbox*8has_data*
.text.*5items*10serde_json* .text.*5json5*12Deserializer* .text.*5media*15DeserializeSeed* .text.*5media*8requests*
.text.*5range*4rmcp* .text.*5range*5index* .text.*5route*16openclaw_runtime* .text.*5slice*13chromiumoxide*
.text.*5slice*6memchr* .text.*5slots*14context_engine* .text.*5table*4find* .text.*5tokio*4park* .text.*5tokio*5defer*
.text.*5tokio*6notify* .text.*5tokio*6signal* .text.*5tokio*7current* .text.*5tools*4spec* .text.*5tools*6Studio*
.text.*5type_*10serde_json* .text.*5type_*8is_valid* .text.*5typed*6Result* .text.*5types*10ToolOutput*
.text.*5types*6Assign* .text.*5value*15next_entry_seed* .text.*5value*4From* .text.*5value*8schemars*
.text.*5value*9visit_str* .text.*5waker* .text.*5watch*8Receiver* .text.*6Agents*10dispatcher*
.text.*6Caller*17openclaw_channels* .text.*6Cloned*12openclaw_api* .text.*6Egress*16openclaw_runtime*
.text.*6Engine*9load_code* .text.*6Events* .text.*6Limits*12Deserializer* .text.*6Limits*5check*
.text.*6Limits*7timeout* .text.*6Listen* .text.*6Module*3new* .text.*6Offset*11to_datetime*
.text.*6Option*16openclaw_sources* .text.*6Option*17openclaw_registry* .text.*6Option*9Attendant*
.text.*6Option*9typecheck* .text.*6Packed*10PrefilterI* .text.*6Parser*3str* .text.*6Plugin*7exports* .text.*6Policy*
.text.*6RawVec*4core* .text.*6Schema*5check* .text.*6Schema*6String* .text.*6Script*8openclaw* .text.*6Sender*6notify*
.text.*6String*10dying_next* .text.*6String*10wasmparser* .text.*6String*11make_hasher* .text.*6String*14openclaw_agent*
.text.*6String*16jsonschema_regex* .text.*6String*16openclaw_gateway* .text.*6String*16openclaw_runtime*
.text.*6String*4Drop* .text.*6String*4push* .text.*6String*5Clone* .text.*6String*7StrRead* .text.*6String*9PartialEq*
.text.*6String*9SliceRead* .text.*6TryVec*8wasmtime* .text.*6agents* .text.*6all_of*7compile* .text.*6any_of*7compile*
.text.*6as_str* .text.*6client*4Body* .text.*6client*5build* .text.*6common*9u8to64_le*
.text.*6custom*17openclaw_channels* .text.*6delete*14openclaw_agent* .text.*6format*10serde_json*
.text.*6header*11tungstenite* .text.*6header*12openclaw_net* .text.*6header*16openclaw_runtime*
.text.*6header*18wasmtime_wasi_http* .text.*6header*8openclaw* .text.*6invoke*6handle* .text.*6invoke*8openclaw*
.text.*6listen* .text.*6marker*7set_val* .text.*6notify*9add_watch* .text.*6outbox*4core* .text.*6output*7message*
.text.*6packed*3new* .text.*6params* .text.*6pragma* .text.*6redact* .text.*6rustls*9drop_slow* .text.*6scheme*4core*
.text.*6secret*14openclaw_agent* .text.*6secret*5Clone* .text.*6semver*5parse* .text.*6skills*12clap_builder*
.text.*6skills*3run* .text.*6socket*7reqwest* .text.*6subtle*6rustls* .text.*6symbol*4drop* .text.*6to_sql*5alloc*
.text.*6triple* .text.*7Builder*9configure* .text.*7Bundled*3new* .text.*7Clients*7servers*
.text.*7Command*14FromArgMatches* .text.*7Command*3run* .text.*7Command*4find* .text.*7Content*12openclaw_api*
.text.*7Display*14rustc_demangle* .text.*7Display*15openclaw_script* .text.*7Display*4core* .text.*7Display*9regalloc2*
.text.*7FatAVX2*4find* .text.*7Flatten*6String* .text.*7PathBuf*15openclaw_script* .text.*7___rustc* .text.*7account*
.text.*7analyze*5visit* .text.*7builder*7Builder* .text.*7channel*16openclaw_runtime* .text.*7channel*5Clone*
.text.*7channel*9visit_str* .text.*7connect*5Inner* .text.*7content*12openclaw_api* .text.*7content*17openclaw_registry*
.text.*7convert*11collections* .text.*7dec2flt*3str* .text.*7dial_to*16openclaw_runtime* .text.*7exports*8openclaw*
.text.*7gateway*3run* .text.*7gateway*5serve* .text.*7gateway*6routes* .text.*7gateway*7Command* .text.*7get_mut*
.text.*7headers* .text.*7imports*10FromReader* .text.*7imports*3get* .text.*7imports*6Result* .text.*7imports*7Network*
.text.*7ipnsort*15openclaw_skills* .text.*7map_err*5Bytes* .text.*7matchit*4tree* .text.*7matchit*6escape*
.text.*7message*14openclaw_files* .text.*7message*5Clone* .text.*7oneshot*14openclaw_agent*
.text.*7oneshot*17openclaw_channels* .text.*7oneshot*7reqwest* .text.*7pattern*7compile*
.text.*7private*17openclaw_channels* .text.*7process*16openclaw_runtime* .text.*7process*7Command*
.text.*7request*8location* .text.*7reqwest*3Uri* .text.*7reqwest*4core* .text.*7reqwest*5retry* .text.*7reserve*
.text.*7routing*3Arc* .text.*7runtime*4time* .text.*7runtime*6Driver* .text.*7runtime*6module* .text.*7runtime*7ValType*
.text.*7section*14openclaw_media* .text.*7service*16openclaw_gateway* .text.*7storage*22add_to_linker_instance*
.text.*7storage*4open* .text.*7storage*6Option* .text.*7storage*8wasmtime* .text.*7streams*8instance*
.text.*7to_json*12openclaw_api* .text.*7to_json*17openclaw_channels* .text.*7toolbox*10Dispatcher*
.text.*8AnyValue*3new* .text.*8BTreeMap*12openclaw_api* .text.*8BTreeMap*5entry* .text.*8BTreeMap*5regex*
.text.*8BTreeSet*14openclaw_files* .text.*8Channels*4call* .text.*8Channels*4tool* .text.*8Endpoint*
.text.*8FieldMap*6append* .text.*8IntoIter*10Capability* .text.*8IntoIter*12conversation*
.text.*8IntoIter*14openclaw_agent* .text.*8IntoIter*15openclaw_policy* .text.*8IntoIter*6String*
.text.*8IntoIter*7set_val* .text.*8LazyLock*4core* .text.*8Manifest*5check* .text.*8Manifest*9drop_slow*
.text.*8ModelRef*3str* .text.*8OnceLock*14openclaw_agent* .text.*8RawTable*8settings* .text.*8Receiver*6notify*
.text.*8Requests*12Deserializer* .text.*8Settings*4read* .text.*8SlimAVX2*4find* .text.*8ToolSpec*15DeserializeSeed*
.text.*8__private* .text.*8activate* .text.*8chacha20* .text.*8children* .text.*8compiler*10serde_json*
.text.*8foldhash* .text.*8httparse* .text.*8incoming*8openclaw* .text.*8indexmap*5Value* .text.*8manifest*5alloc*
.text.*8openclaw*5watch* .text.*8provider*8openclaw* .text.*8required*16jsonschema_value*
.text.*8resource*18wasmtime_wasi_http* .text.*8rusqlite*11transaction* .text.*8rusqlite*16openclaw_runtime*
.text.*8rusqlite*3get* .text.*8rusqlite*5cache* .text.*8rusqlite*9Statement* .text.*8schemars*16openclaw_gateway*
.text.*8schemars*5Value* .text.*8schemars*6Schema* .text.*8settings*10dying_next* .text.*8settings*4load*
.text.*8settings*5names* .text.*8settings*7Default* .text.*8tempfile*4file* .text.*8to_value*17openclaw_channels*
.text.*8to_value*3Map* .text.*8try_lock* .text.*8wasmtime*3new* .text.*8wasmtime*5inbox* .text.*8wasmtime*6config*
.text.*8wasmtime*8Instance* .text.*9Authority*4port* .text.*9Collected*8openclaw* .text.*9HeaderMap*5hyper*
.text.*9HeaderMap*7reqwest* .text.*9MapAccess*12openclaw_api* .text.*9MediaTask*14___FieldVisitor*
.text.*9Placement*11Deserialize* .text.*9Scheduler*5start* .text.*9Serialize*15openclaw_skills*
.text.*9Serialize*17openclaw_registry* .text.*9SliceRead*12openclaw_api* .text.*9SliceRead*5Value*
.text.*9SliceRead*8Manifest* .text.*9Timestamp*4core* .text.*9Validator*8is_valid* .text.*9component*4read*
.text.*9component*7inspect* .text.*9component*8matching* .text.*9component*9Component* .text.*9handshake*4http*
.text.*9hashbrown*17openclaw_registry* .text.*9hashbrown*8openclaw* .text.*9http_live*16openclaw_runtime*
.text.*9into_iter*6String* .text.*9into_iter*7PathBuf* .text.*9isa_flags* .text.*9min_items*10serde_json*
.text.*9semaphore*9Semaphore* .text.*9smallsort*10jsonschema* .text.*9try_clone* .text.*9visit_seq*4read*
.text.*9websocket* .text.*9websocket*5types* .text.*9yield_now*16openclaw_runtime*
) } } INSERT BEFORE .text;
