/* Written by record.py. */
SECTIONS { .text.hot : { *(
.text.*10ArgMatcher* .text.*10Automation*5serve* .text.*10Automation*5tools* .text.*10Automation*8settings*
.text.*10Capability*16from_sorted_iter* .text.*10Capability*4core* .text.*10Capability*5637* .text.*10Components*
.text.*10Connection*12busy_timeout* .text.*10Connection*13execute_batch* .text.*10Connection*18prepare_with_flags*
.text.*10ConvertVec* .text.*10DebugTuple* .text.*10Definition* .text.*10Dispatcher*10is_watched*
.text.*10Dispatcher*11check_model* .text.*10Dispatcher*3new* .text.*10Dispatcher*4call* .text.*10Dispatcher*6caller*
.text.*10Dispatcher*8as_shown* .text.*10Dispatcher*9model_for* .text.*10Dispatcher*9stand_ins*
.text.*10Endianness*10FileHeader* .text.*10Expiration* .text.*10HostFields*9from_list*
.text.*10IsaBuilder*17cranelift_codegen* .text.*10JsonSchema*11json_schema* .text.*10JsonSchema*9schema_id*
.text.*10MappedRows*10transcript* .text.*10MatchedArg* .text.*10MutexGuard*5alloc* .text.*10OwnedTasks*
.text.*10PartialOrd*12openclaw_api* .text.*10PluginTool*4Tool* .text.*10Properties*10repetition* .text.*10RequestUri*
.text.*10ScalarView* .text.*10SchemaNode*12from_boolean* .text.*10SchemaNode*14is_valid_child*
.text.*10SchemaNode*16single_validator* .text.*10SchemaNode*17keyword_validator* .text.*10SchemaNode*4find*
.text.*10SchemaNode*5Clone* .text.*10SchemaNode*8is_valid* .text.*10Serializer*10serde_core*
.text.*10SessionKey*7resolve* .text.*10ShardGuard* .text.*10StatusCode*16canonical_reason* .text.*10StoreInner*2vm*
.text.*10Supervisor*6update* .text.*10TokioSleep*4core* .text.*10WasiCliCtx*16openclaw_runtime*
.text.*10WebService*12openclaw_web* .text.*10WebService*5setup* .text.*10activation*8mentions* .text.*10add_permit*
.text.*10admit_tool* .text.*10async_impl*16openclaw_runtime* .text.*10async_impl*7execute* .text.*10begin_turn*
.text.*10completion*14without_images* .text.*10completion*23give_calls_distinct_ids* .text.*10completion*3add*
.text.*10contiguous* .text.*10dispatcher*3cap* .text.*10dying_next* .text.*10fluent_uri* .text.*10from_bytes*
.text.*10from_parts* .text.*10global_rng* .text.*10hyper_util*11origin_form* .text.*10hyper_util*13ConnectingTcp*
.text.*10hyper_util*13domain_as_uri* .text.*10hyper_util*13get_host_port* .text.*10hyper_util*14extract_domain*
.text.*10hyper_util*20get_non_default_port* .text.*10hyper_util*8HttpInfo* .text.*10hyper_util*9try_parse*
.text.*10initialize*8openclaw* .text.*10into_parts* .text.*10jsonschema*10size_limit*
.text.*10jsonschema*12unique_items* .text.*10jsonschema*13PendingTarget* .text.*10jsonschema*13get_for_draft*
.text.*10jsonschema*14RefTargetEntry* .text.*10jsonschema*14accepted_types* .text.*10jsonschema*15LocationSegment*
.text.*10jsonschema*15analyze_pattern* .text.*10jsonschema*15compile_big_map* .text.*10jsonschema*15keyword_is_leaf*
.text.*10jsonschema*15target_location* .text.*10jsonschema*16keyword_priority* .text.*10jsonschema*16owned_ref_target*
.text.*10jsonschema*17compile_small_map* .text.*10jsonschema*17extract_required2*
.text.*10jsonschema*19is_without_branches* .text.*10jsonschema*20PatternEngineOptions*
.text.*10jsonschema*22checked_by_unevaluated* .text.*10jsonschema*22get_simple_type_schema* .text.*10jsonschema*3new*
.text.*10jsonschema*43has_keyword_between_required_and_properties* .text.*10jsonschema*4Lazy* .text.*10jsonschema*4meta*
.text.*10jsonschema*6expect* .text.*10jsonschema*7KeyHead* .text.*10jsonschema*8Location* .text.*10jsonschema*8as_slice*
.text.*10jsonschema*8compiler* .text.*10jsonschema*8is_named* .text.*10make_error* .text.*10memchr_raw*
.text.*10middleware* .text.*10next_value*12openclaw_api* .text.*10of_process* .text.*10open_posts*14openclaw_agent*
.text.*10poll_delay* .text.*10properties*7compile* .text.*10properties*7matches* .text.*10resume_all*
.text.*10serde_core*11BoolVisitor* .text.*10serde_core*13StringVisitor* .text.*10serde_core*3end*
.text.*10serde_core*6finish* .text.*10serde_core*8Expected* .text.*10serde_json*10unexpected*
.text.*10serde_json*11insert_full* .text.*10serde_json*11prepare_key* .text.*10serde_json*12parse_escape*
.text.*10serde_json*14skip_to_escape* .text.*10serde_json*15PrettyFormatter* .text.*10serde_json*19skip_to_escape_slow*
.text.*10serde_json*3Pin* .text.*10serde_json*4Read* .text.*10serde_json*5906* .text.*10serde_json*5Array*
.text.*10serde_json*5Index* .text.*10serde_json*7Display* .text.*10serde_json*7compile* .text.*10serde_json*8push_mut*
.text.*10serde_json*8schemars* .text.*10serde_json*9or_insert* .text.*10std_detect* .text.*10styled_str*4From*
.text.*10take_along* .text.*10take_files* .text.*10tokio_util*11TaskTracker* .text.*10tokio_util*17CancellationToken*
.text.*10tokio_util*6accept* .text.*10tokio_util*9tree_node* .text.*10wasmparser*11read_reader*
.text.*10wasmparser*11read_string* .text.*10wasmparser*20internal_read_string* .text.*10wasmparser*6Parser*
.text.*10wasmparser*7section* .text.*10write_char*6499* .text.*11CronRequest*10parameters*
.text.*11Deserialize*15openclaw_config* .text.*11EchoFilters*3get* .text.*11FiberFuture* .text.*11HandleTable*
.text.*11MaybeUninit*10jsonschema* .text.*11ModelChoice* .text.*11NameBuckets*13get_validator*
.text.*11NotNullable*8is_valid* .text.*11PhantomData*12deserializer* .text.*11PhantomData*13SecretRequest*
.text.*11PluginMedia*10is_bundled* .text.*11QueuedToken* .text.*11RandomState*3new* .text.*11RandomState*9from_keys*
.text.*11RawVecInner* .text.*11StoreCodePC* .text.*11StoreOpaque* .text.*11StringItems*8is_valid* .text.*11TableLayout*
.text.*11TrackedSeed*14ContentVisitor* .text.*11WasmSubType*8wasmtime* .text.*11archive_due* .text.*11attachments*
.text.*11char_traits*18find_non_printable* .text.*11client_conn*12ClientConfig* .text.*11code_memory*
.text.*11collections*4grow* .text.*11collections*5hyper* .text.*11completions* .text.*11compress256*
.text.*11environment*11search_path* .text.*11from_shared* .text.*11has_settled* .text.*11host_static*14RequestOptions*
.text.*11host_tables* .text.*11insert_tail* .text.*11live_events* .text.*11load_config* .text.*11new_channel*
.text.*11parking_lot*8RawMutex* .text.*11parse_exact* .text.*11push_export* .text.*11read_events* .text.*11referencing*
.text.*11set_nodelay* .text.*11shared_drop* .text.*11stackswitch* .text.*11starts_with*9addr2line* .text.*11static_drop*
.text.*11string_pool* .text.*11tool_result* .text.*11trampolines*13resource_drop* .text.*11try_current*
.text.*11try_insert2* .text.*12AgentOptions*10serde_core* .text.*12ByteClassSet* .text.*12Deserializer*3set*
.text.*12Deserializer*5Slice* .text.*12ExportLookup* .text.*12HostResource*16wasmtime_wasi_io*
.text.*12HostResource*18wasmtime_wasi_http* .text.*12Instantiator* .text.*12NetworkAudit* .text.*12PluginPolicy*
.text.*12ProviderSpec*12preset_grant* .text.*12ProviderSpec*15DeserializeSeed* .text.*12ProxyIndices*
.text.*12RandomSource*6544* .text.*12ReadStrategy* .text.*12RefValidator*8is_valid* .text.*12SandboxModes*
.text.*12SearchFilter*2de* .text.*12SerializeMap*14openclaw_store* .text.*12StaticMemory* .text.*12TrieSetSlice*
.text.*12WasiHttpView* .text.*12WasmFuncType*15trampoline_type* .text.*12___is_enabled*
.text.*12aho_corasick*13noncontiguous* .text.*12aho_corasick*3add* .text.*12aho_corasick*5build*
.text.*12aho_corasick*7find_at* .text.*12anchor_store*4core* .text.*12augment_args* .text.*12check_health*
.text.*12clap_builder*15BoolValueParser* .text.*12clap_builder*15possible_values*
.text.*12clap_builder*23get_required_usage_from* .text.*12clap_builder*3Arg* .text.*12clap_builder*3get*
.text.*12clap_builder*4push* .text.*12clap_builder*4wrap* .text.*12clap_builder*6parser* .text.*12clap_builder*7command*
.text.*12command_name* .text.*12deserializer*12next_element* .text.*12deserializer*16expect_map_start*
.text.*12deserializer*16take_scalar_view* .text.*12deserializer*21take_empty_collection*
.text.*12deserializer*23mapping_location_guards* .text.*12ensure_token* .text.*12front_matter*
.text.*12has_next_key*12openclaw_net* .text.*12hyper_rustls*6legacy* .text.*12jsonc_parser*7Scanner*
.text.*12lookup_vmdef* .text.*12lower_string* .text.*12model_stream*22add_to_linker_instance*
.text.*12multi_thread*16worker_to_notify* .text.*12multi_thread*30end_processing_scheduled_tasks*
.text.*12multi_thread*6worker* .text.*12new_accepted* .text.*12next_element*8wasmtime* .text.*12notify_types*8add_path*
.text.*12notify_types*8openclaw* .text.*12openclaw_api*11check_names* .text.*12openclaw_api*11unavailable*
.text.*12openclaw_api*4join* .text.*12openclaw_api*4spec* .text.*12openclaw_api*4text* .text.*12openclaw_api*4user*
.text.*12openclaw_api*5Audit* .text.*12openclaw_api*5Clone* .text.*12openclaw_api*5parse* .text.*12openclaw_api*6Digest*
.text.*12openclaw_api*6Limits* .text.*12openclaw_api*6now_ms* .text.*12openclaw_api*7Display*
.text.*12openclaw_api*8Endpoint* .text.*12openclaw_api*8deadline* .text.*12openclaw_api*8guidance*
.text.*12openclaw_api*9drop_slow* .text.*12openclaw_mcp*8list_new* .text.*12openclaw_net*13place_in_head*
.text.*12openclaw_net*15trusting_nobody* .text.*12openclaw_net*3new* .text.*12openclaw_net*4body*
.text.*12openclaw_net*5place* .text.*12openclaw_net*5route* .text.*12openclaw_net*6answer*
.text.*12openclaw_net*6choose* .text.*12openclaw_net*6number* .text.*12openclaw_net*7builder*
.text.*12openclaw_web*12slice_ranges* .text.*12openclaw_web*3Web* .text.*12openclaw_web*3new*
.text.*12openclaw_web*7Service* .text.*12pad_integral* .text.*12read_session* .text.*12reap_orphans*
.text.*12regex_syntax*16jsonschema_regex* .text.*12regex_syntax*4Drop* .text.*12regex_syntax*5class*
.text.*12regex_syntax*6Parser* .text.*12regex_syntax*6concat* .text.*12regex_syntax*9translate* .text.*12registration*
.text.*12remote_abort* .text.*12resume_fiber* .text.*12run_in_order* .text.*12scheduled_io*
.text.*12serde_saphyr*13parse_scalars* .text.*12serde_saphyr*14BudgetEnforcer* .text.*12serde_saphyr*15enter_container*
.text.*12serde_saphyr*16capture_key_node* .text.*12serde_saphyr*18capture_node_inner*
.text.*12serde_saphyr*22canonical_node_key_tag* .text.*12serde_saphyr*23resolve_recursive_alias*
.text.*12serde_saphyr*4hash* .text.*12serde_saphyr*7KeyNode* .text.*12settle_names* .text.*12shared_clone*
.text.*12split_at_mut*10jsonschema* .text.*12static_clone* .text.*12thread_rng_n* .text.*12tracing_core*
.text.*12tracing_core*8callsite* .text.*12web_services* .text.*13AlignedLength*19accessible_reserved*
.text.*13ClassSetUnion*4push* .text.*13ComponentType*9typecheck* .text.*13RawTableInner*
.text.*13RawTableInner*10jsonschema* .text.*13ResourceTable*18wasmtime_wasi_http* .text.*13SliceContains*
.text.*13SplitInternal* .text.*13TypedResource* .text.*13WasiClocksCtx* .text.*13WasiRandomCtx*
.text.*13WorkerMetrics*13set_thread_id* .text.*13add_to_linker* .text.*13copy_to_bytes*
.text.*13drop_in_place*10Capability* .text.*13drop_in_place*10Dispatcher* .text.*13drop_in_place*12PatternCache*
.text.*13drop_in_place*12clap_builder* .text.*13drop_in_place*12regex_syntax* .text.*13drop_in_place*12serde_saphyr*
.text.*13drop_in_place*14install_policy* .text.*13drop_in_place*14openclaw_media*
.text.*13drop_in_place*14openclaw_store* .text.*13drop_in_place*15MapDeserializer*
.text.*13drop_in_place*15openclaw_config* .text.*13drop_in_place*15openclaw_skills*
.text.*13drop_in_place*16wasmtime_wasi_io* .text.*13drop_in_place*17PendingSchemaNode*
.text.*13drop_in_place*17openclaw_registry* .text.*13drop_in_place*18wasmtime_wasi_http*
.text.*13drop_in_place*22WasmCompositeInnerType* .text.*13drop_in_place*2h1* .text.*13drop_in_place*2io*
.text.*13drop_in_place*3Uri* .text.*13drop_in_place*3Vec* .text.*13drop_in_place*3ops* .text.*13drop_in_place*3web*
.text.*13drop_in_place*4Call* .text.*13drop_in_place*4body* .text.*13drop_in_place*4node* .text.*13drop_in_place*4turn*
.text.*13drop_in_place*5Entry* .text.*13drop_in_place*5Model* .text.*13drop_in_place*5Value*
.text.*13drop_in_place*5fiber* .text.*13drop_in_place*5hyper* .text.*13drop_in_place*5media*
.text.*13drop_in_place*5store* .text.*13drop_in_place*6Method* .text.*13drop_in_place*6String*
.text.*13drop_in_place*6accept* .text.*13drop_in_place*6bundle* .text.*13drop_in_place*6header*
.text.*13drop_in_place*6resume* .text.*13drop_in_place*6secret* .text.*13drop_in_place*7Content*
.text.*13drop_in_place*7Keyword* .text.*13drop_in_place*7Profile* .text.*13drop_in_place*7connect*
.text.*13drop_in_place*7message* .text.*13drop_in_place*7request* .text.*13drop_in_place*8AHashMap*
.text.*13drop_in_place*8IntoIter* .text.*13drop_in_place*8ToolSpec* .text.*13drop_in_place*8instance*
.text.*13drop_in_place*8manifest* .text.*13drop_in_place*8rusqlite* .text.*13drop_in_place*8settings*
.text.*13drop_in_place*9TcpStream* .text.*13drop_in_place*9TurnError* .text.*13drop_in_place*9start_due*
.text.*13drop_in_place*9subagents* .text.*13fallback_hash*13write_over_16* .text.*13granit_parser*3str*
.text.*13how_to_set_up* .text.*13insecure_seed* .text.*13new_immutable* .text.*13next_key_seed*11PhantomData*
.text.*13openclaw_exec*3Key* .text.*13openclaw_exec*3new* .text.*13openclaw_exec*5Agent* .text.*13openclaw_exec*5bytes*
.text.*13openclaw_exec*5known* .text.*13openclaw_exec*6Layers* .text.*13openclaw_exec*7profile* .text.*13serialization*
.text.*13shared_v_drop* .text.*13table_growing* .text.*13to_flag_value* .text.*13type_registry*
.text.*13understanding*20routes_to_understand* .text.*13wasmtime_wasi*32add_to_linker_with_options_async*
.text.*13wasmtime_wasi*3ctx* .text.*13write_headers* .text.*14AnyOfValidator*8is_valid*
.text.*14BrokenDownTime*7to_date* .text.*14ComponentTypes*10serde_core* .text.*14ConfigTunables*
.text.*14CryptoProvider*4fips* .text.*14GeneralPurpose*6Engine* .text.*14IndirectNaming*3new*
.text.*14LinkerInstance*16openclaw_runtime* .text.*14LinkerInstance*16wasmtime_wasi_io*
.text.*14LinkerInstance*18wasmtime_wasi_http* .text.*14OneOfValidator*17object_candidates* .text.*14ResourceTables*
.text.*14__set_extension* .text.*14box_new_uninit* .text.*14cap_primitives*14compute_oflags*
.text.*14cap_primitives*9open_impl* .text.*14encode_and_end* .text.*14extend_trusted*17openclaw_registry*
.text.*14handle_inotify* .text.*14install_policy*8describe* .text.*14into_boxed_str* .text.*14is_secret_name*
.text.*14memory_growing* .text.*14openclaw_agent*14SearchSettings* .text.*14openclaw_agent*3Job*
.text.*14openclaw_agent*4file* .text.*14openclaw_agent*4lane* .text.*14openclaw_agent*4load*
.text.*14openclaw_agent*4ours* .text.*14openclaw_agent*4turn* .text.*14openclaw_agent*4wait*
.text.*14openclaw_agent*5Terms* .text.*14openclaw_agent*5Voice* .text.*14openclaw_agent*5start*
.text.*14openclaw_agent*6accept* .text.*14openclaw_agent*6define* .text.*14openclaw_agent*6finish*
.text.*14openclaw_agent*6prompt* .text.*14openclaw_agent*7context* .text.*14openclaw_agent*7footing*
.text.*14openclaw_agent*7name_at* .text.*14openclaw_agent*8Settings* .text.*14openclaw_agent*8describe*
.text.*14openclaw_agent*8exposure* .text.*14openclaw_agent*8matching* .text.*14openclaw_agent*8settings*
.text.*14openclaw_agent*9workspace* .text.*14openclaw_files*10runs_alone* .text.*14openclaw_files*5build*
.text.*14openclaw_files*5tools* .text.*14openclaw_files*8settings* .text.*14openclaw_media*11preferences*
.text.*14openclaw_media*15chosen_provider* .text.*14openclaw_media*3map* .text.*14openclaw_media*3new*
.text.*14openclaw_media*6filter* .text.*14openclaw_media*9is_set_up* .text.*14openclaw_store*10transcript*
.text.*14openclaw_store*16select_subagents* .text.*14openclaw_store*4find* .text.*14openclaw_store*4open*
.text.*14openclaw_store*5start* .text.*14openclaw_store*6exists* .text.*14property_names*7compile*
.text.*14reserve_rehash*22wasmtime_internal_core* .text.*14resource_table* .text.*14set_join_waker*
.text.*14shared_v_clone* .text.*14stack_overflow* .text.*14target_lexicon*21default_binary_format*
.text.*14target_lexicon*3str* .text.*14typecheck_enum* .text.*15BlockingContext*
.text.*15BytesToHexChars*12openclaw_api* .text.*15InnerConnection* .text.*15MapDeserializer*3new*
.text.*15MemoryImageSlot* .text.*15OperatingSystem*2eq* .text.*15PrettyFormatter*6String*
.text.*15PrettyFormatter*8openclaw* .text.*15RegistrationSet* .text.*15SchemaGenerator* .text.*15SenderDropGuard*
.text.*15SerializeStruct*15openclaw_policy* .text.*15SplitWhitespace*4next* .text.*15WasiHttpCtxView*16outgoing_handler*
.text.*15WatchDescriptor*2eq* .text.*15assign_commands* .text.*15batch_semaphore* .text.*15can_read_output*
.text.*15copy_from_slice* .text.*15from_utf8_lossy* .text.*15handle_messages* .text.*15hash_elem_using*7reqwest*
.text.*15isa_constructor* .text.*15next_value_seed*17openclaw_registry* .text.*15openclaw_config*14openclaw_agent*
.text.*15openclaw_config*3get* .text.*15openclaw_config*4core* .text.*15openclaw_config*4join*
.text.*15openclaw_config*4load* .text.*15openclaw_config*4take* .text.*15openclaw_config*5files*
.text.*15openclaw_config*5paths* .text.*15openclaw_config*6extend* .text.*15openclaw_config*6traits*
.text.*15openclaw_config*7get_mut* .text.*15openclaw_config*8Document* .text.*15openclaw_config*9AgentList*
.text.*15openclaw_policy*5tools* .text.*15openclaw_policy*6Reader* .text.*15openclaw_policy*7network*
.text.*15openclaw_policy*7same_id* .text.*15openclaw_policy*8describe* .text.*15openclaw_policy*8requests*
.text.*15openclaw_skills*16bundled_override* .text.*15openclaw_skills*16is_variable_name*
.text.*15openclaw_skills*4Gate* .text.*15openclaw_skills*4SPEC* .text.*15openclaw_skills*4scan*
.text.*15openclaw_skills*5roots* .text.*15openclaw_skills*6header* .text.*15openclaw_skills*6prompt*
.text.*15openclaw_skills*6status* .text.*15openclaw_skills*7Bundled* .text.*15openclaw_skills*7library*
.text.*15openclaw_skills*8Obstacle* .text.*15openclaw_skills*9drop_slow* .text.*15openclaw_skills*9skill_set*
.text.*15serialize_value*5Value* .text.*15shared_v_to_vec* .text.*15try_reserve_one*7bollard* .text.*15typecheck_tuple*
.text.*16CanonicalAbiInfo*17next_field32_size* .text.*16CompactFormatter*14openclaw_agent*
.text.*16CompactFormatter*16openclaw_runtime* .text.*16CompactFormatter*17openclaw_registry*
.text.*16ConnectorService*24connect_with_maybe_proxy* .text.*16HostOutgoingBody* .text.*16Http1Transaction*
.text.*16PrimitiveVisitor*17openclaw_registry* .text.*16SupportedKxGroup*4name* .text.*16TimeZoneDatabase*
.text.*16add_single_watch* .text.*16default_provider* .text.*16into_boxed_slice*16openclaw_runtime*
.text.*16into_slice_range* .text.*16jsonschema_regex*17Ecma262Translator*
.text.*16jsonschema_regex*23escape_class_set_syntax* .text.*16jsonschema_regex*8sequence*
.text.*16jsonschema_regex*9translate* .text.*16jsonschema_value*5types* .text.*16list_new_servers*
.text.*16module_artifacts*4core* .text.*16module_artifacts*8func_loc* .text.*16openclaw_gateway*2de*
.text.*16openclaw_gateway*6attach* .text.*16openclaw_gateway*6events* .text.*16openclaw_gateway*6router*
.text.*16openclaw_gateway*8announce* .text.*16openclaw_gateway*9read_body* .text.*16openclaw_runtime*11make_hasher*
.text.*16openclaw_runtime*3new* .text.*16openclaw_runtime*4Pipe* .text.*16openclaw_runtime*4Sink*
.text.*16openclaw_runtime*4load* .text.*16openclaw_runtime*4tick* .text.*16openclaw_runtime*5probe*
.text.*16openclaw_runtime*5start* .text.*16openclaw_runtime*5store* .text.*16openclaw_runtime*6Export*
.text.*16openclaw_runtime*7prepare* .text.*16openclaw_runtime*7revoked* .text.*16openclaw_runtime*8Provider*
.text.*16openclaw_runtime*8function* .text.*16openclaw_runtime*8manifest* .text.*16openclaw_runtime*8observer*
.text.*16parking_lot_core*11parking_lot* .text.*16percent_encoding* .text.*16typecheck_record*
.text.*16wasmtime_environ*20alternate_lookup_key* .text.*16wasmtime_environ*7HostPtr*
.text.*16wasmtime_environ*7runtime* .text.*16wasmtime_environ*8Tunables* .text.*16worker_timed_out*
.text.*17ClassUnicodeRange*12canonicalize* .text.*17InstanceAllocator* .text.*17ModuleRuntimeInfo*8new_bare*
.text.*17NullProfilerAgent*15register_module* .text.*17PendingSchemaNode*10initialize* .text.*17PendingSchemaNode*3set*
.text.*17WasiFilesystemCtx*16openclaw_runtime* .text.*17advance_unchecked* .text.*17cranelift_codegen*6lookup*
.text.*17cranelift_codegen*7Builder* .text.*17into_boxed_os_str* .text.*17openclaw_registry*5setup*
.text.*17openclaw_registry*6plugin* .text.*17openclaw_registry*7Catalog* .text.*17openclaw_registry*8children*
.text.*17openclaw_registry*8discover* .text.*17openclaw_registry*9candidate* .text.*17openclaw_registry*9component*
.text.*17process_innermost* .text.*17require_variables*12openclaw_net* .text.*17shallow_clone_vec*
.text.*17try_reserve_exact* .text.*17typecheck_variant* .text.*18MapRefDeserializer*14openclaw_agent*
.text.*18MapRefDeserializer*15openclaw_skills* .text.*18alloc_impl_runtime* .text.*18cancellation_token*4core*
.text.*18compare_components* .text.*18content_unexpected*2175* .text.*18format_escaped_str*15PrettyFormatter*
.text.*18get_content_length* .text.*18parse_header_value* .text.*18set_content_length* .text.*18to_str_from_memory*
.text.*18tracing_subscriber* .text.*18wasmtime_wasi_http*13ComponentType*
.text.*18wasmtime_wasi_http*22HostIncomingBodyStream* .text.*18wasmtime_wasi_http*26HostFutureIncomingResponse*
.text.*18wasmtime_wasi_http*7mutable* .text.*18wasmtime_wasi_http*7streams* .text.*19ConnectingTcpRemote*7reqwest*
.text.*19drop_and_deallocate*11LookupError* .text.*19flat_map_take_entry* .text.*19serde_path_to_error*14openclaw_agent*
.text.*19serde_path_to_error*16openclaw_gateway* .text.*19shrink_impl_runtime* .text.*20OwnedSemaphorePermit*4core*
.text.*20create_blocking_pool* .text.*20promotable_even_drop* .text.*20signal_hook_registry* .text.*2186*
.text.*21additional_properties*7compile* .text.*21promotable_even_clone* .text.*22BigPropertiesValidator*8is_valid*
.text.*22linear_lower_to_memory*16openclaw_runtime* .text.*22wasmtime_internal_core*7Display*
.text.*23last_modified_from_file* .text.*24SmallPropertiesValidator*8is_valid* .text.*24StoreComponentInstanceId*
.text.*24___deserialize_content_v1*14openclaw_agent* .text.*24validate_authority_bytes*
.text.*25insertion_sort_shift_left*12openclaw_api* .text.*25validate_inbounds_dynamic*
.text.*27SingleItemRequiredValidator*8is_valid* .text.*27linux_android_with_fallback*4init*
.text.*27wasmtime_internal_cranelift*7builder* .text.*28linear_lift_list_from_memory*16openclaw_runtime*
.text.*28lower_pointer_pair_to_memory* .text.*29AdditionalPropertiesValidator*8is_valid* .text.*2db*8zoneinfo*
.text.*2eq*6675* .text.*2h1*5close* .text.*2io*3Vec* .text.*2io*4kind* .text.*2io*7streams* .text.*2io*8openclaw*
.text.*2ok*16openclaw_sources* .text.*2tz*4tzif* .text.*2tz*6Parser* .text.*2tz*6system* .text.*2vm*11memory_grow*
.text.*2vm*17ComponentInstance* .text.*2vm*3raw* .text.*2vm*7pooling* .text.*2vm*9new_epoch*
.text.*30check_compatible_with_isa_flag* .text.*32arcinner_layout_for_value_layout*
.text.*33check_compatible_with_shared_flag* .text.*3Any*18openclaw_databases* .text.*3Any*7type_id*
.text.*3Arc*10jsonschema* .text.*3Arc*3ops* .text.*3Arc*4Tool* .text.*3Arc*5Trace* .text.*3Arc*9downgrade*
.text.*3Box*11collections* .text.*3Cc1* .text.*3Hir*3Vec* .text.*3Mut*5judge* .text.*3One* .text.*3Run*14reserve_rehash*
.text.*3Uri*5Clone* .text.*3Uri*7Display* .text.*3Url* .text.*3Vec*12clap_builder* .text.*3Vec*15openclaw_skills*
.text.*3Vec*3Arc* .text.*3Vec*4Lift* .text.*3Vec*5bytes* .text.*3Vec*6notify* .text.*3Vec*6record*
.text.*3Vec*9Directive* .text.*3add*3std* .text.*3all*8openclaw* .text.*3app* .text.*3arg*8openclaw*
.text.*3cmp*10jsonschema* .text.*3ffi*5c_str* .text.*3fmt*3pad* .text.*3fmt*5write* .text.*3fmt*6format*
.text.*3fmt*9Arguments* .text.*3get*16openclaw_gateway* .text.*3has* .text.*3hir*12ClassUnicode* .text.*3imp*6String*
.text.*3key*17openclaw_registry* .text.*3map*10Capability* .text.*3map*18wasmtime_wasi_http* .text.*3map*5hyper*
.text.*3map*6Record* .text.*3map*8wasmtime* .text.*3mcp*6routes* .text.*3mio* .text.*3net*14read_ipv4_addr*
.text.*3net*7Display* .text.*3net*9peer_addr* .text.*3num*3imp* .text.*3num*8LowerHex* .text.*3ops*10jsonschema*
.text.*3ptr*11referencing* .text.*3row*4Rows* .text.*3sip* .text.*3std*12openclaw_api* .text.*3std*15openclaw_skills*
.text.*3std*2fs* .text.*3std*3env* .text.*3std*4Path* .text.*3std*4time* .text.*3std*9Validator* .text.*3std*9write_all*
.text.*3str* .text.*3str*10jsonschema* .text.*3str*12openclaw_api* .text.*3str*15openclaw_skills* .text.*3str*7pattern*
.text.*3sys* .text.*3sys*12thread_local* .text.*3tcp*10AsyncWrite* .text.*3tcp*9connected* .text.*3tcp*9poll_read*
.text.*3udp*10local_addr* .text.*3uri*2eq* .text.*3uri*4host* .text.*3uri*7Builder* .text.*3uri*7reqwest* .text.*3url*
.text.*3vec*10jsonschema* .text.*3vec*4Drop* .text.*3x86*5xsave* .text.*4Body*16openclaw_gateway* .text.*4Body*4From*
.text.*4Exec*5tools* .text.*4Func* .text.*4Hash*4rmcp* .text.*4Into*3Box* .text.*4Node* .text.*4Once*2rt*
.text.*4Span*2h2* .text.*4Uuid* .text.*4Weak*4core* .text.*4auto* .text.*4axum*5boxed* .text.*4axum*7routing*
.text.*4body*4chan* .text.*4bstr* .text.*4call*16openclaw_gateway* .text.*4cell*7RefCell* .text.*4char* .text.*4coop*
.text.*4core*4Post* .text.*4core*6Hasher* .text.*4core*7Servers* .text.*4core*7WebSpec* .text.*4core*7map_err*
.text.*4core*8split_at* .text.*4core*9ends_with* .text.*4core*9write_str* .text.*4date*8HttpDate* .text.*4func*7options*
.text.*4func*9typecheck* .text.*4host*19HostOutgoingRequest* .text.*4host*20HostIncomingResponse*
.text.*4host*8FieldMap* .text.*4http*3Vec* .text.*4http*4From* .text.*4http*6remove* .text.*4http*7connect*
.text.*4http*9parse_hdr* .text.*4iter*5Model* .text.*4itoa*3fmt* .text.*4jiff*3now* .text.*4list*6notify* .text.*4lock*
.text.*4lock*4read* .text.*4main* .text.*4memo* .text.*4mpmc*3new* .text.*4mpmc*4recv* .text.*4mpmc*6Sender*
.text.*4mpsc*13ProviderEvent* .text.*4mpsc*6Option* .text.*4next*10jsonschema* .text.*4next*13openclaw_exec*
.text.*4next*16openclaw_sources* .text.*4park* .text.*4path*3pop* .text.*4path*4core* .text.*4poll*11ServeFuture*
.text.*4poll*22add_to_linker_instance* .text.*4pool*7Spawner* .text.*4rand* .text.*4ref_*10serde_json*
.text.*4send*16openclaw_runtime* .text.*4sha2*11shani_cpuid* .text.*4sha2*7x86_sha* .text.*4show*4open*
.text.*4show*6survey* .text.*4sync*15openclaw_config* .text.*4sync*18wasmtime_wasi_http* .text.*4sync*4task*
.text.*4sync*7runtime* .text.*4tags* .text.*4task*5state* .text.*4task*5waker* .text.*4task*9wake_join*
.text.*4time*5sleep* .text.*4time*7elapsed* .text.*4tool*15openclaw_policy* .text.*4turn*3run* .text.*4turn*5tools*
.text.*4util*7Builder* .text.*4util*8wake_all* .text.*4want* .text.*5Bytes*9split_off* .text.*5Clone*13openclaw_exec*
.text.*5Clone*17openclaw_registry* .text.*5Entry*4open* .text.*5Entry*5check* .text.*5Error*12invalid_type*
.text.*5Flags*3new* .text.*5OsStr* .text.*5Parts*16openclaw_gateway* .text.*5Stamp*10Serializer* .text.*5Table*
.text.*5Timer* .text.*5Value*10Serializer* .text.*5Value*16openclaw_runtime* .text.*5Value*4core*
.text.*5Watch*11RandomState* .text.*5Write*8openclaw* .text.*5alloc*11referencing* .text.*5alloc*12aho_corasick*
.text.*5alloc*4Path* .text.*5alloc*4from* .text.*5alloc*6RawVec* .text.*5alloc*7Display* .text.*5alloc*7Keyword*
.text.*5alloc*7reqwest* .text.*5alloc*8push_str* .text.*5alloc*8schemars* .text.*5alloc*9typecheck* .text.*5audit*
.text.*5audit*3new* .text.*5audit*3std* .text.*5bytes*13reserve_inner* .text.*5bytes*16openclaw_gateway*
.text.*5bytes*3ops* .text.*5bytes*8split_to* .text.*5debug*12ContextError* .text.*5enter* .text.*5enum_*10serde_json*
.text.*5exact* .text.*5flags* .text.*5guard* .text.*5hyper*3buf* .text.*5hyper*4Body* .text.*5hyper*4date*
.text.*5hyper*7reqwest* .text.*5hyper*8openclaw* .text.*5items*10serde_json* .text.*5json5*12Deserializer*
.text.*5layer*8openclaw* .text.*5media*14___FieldVisitor* .text.*5media*15DeserializeSeed* .text.*5media*8requests*
.text.*5names*10Dispatcher* .text.*5posix*8TimeZone* .text.*5range*5index* .text.*5scope* .text.*5slice*6memchr*
.text.*5slots*14context_engine* .text.*5stdio*9flush_buf* .text.*5tokio*5defer* .text.*5tokio*6Driver*
.text.*5tokio*6notify* .text.*5tokio*6signal* .text.*5tokio*7Builder* .text.*5tokio*7current* .text.*5tools*3all*
.text.*5tools*4spec* .text.*5tools*6Studio* .text.*5type_*10serde_json* .text.*5type_*8is_valid* .text.*5typed*2io*
.text.*5typed*6String* .text.*5value*10jsonschema* .text.*5value*13serialize_key* .text.*5watch*
.text.*6Agents*10dispatcher* .text.*6Cloned*3Arc* .text.*6Concat* .text.*6Engine*9load_code* .text.*6Events*
.text.*6Global*15openclaw_config* .text.*6Memory* .text.*6Module*3new* .text.*6Option*16openclaw_sources*
.text.*6Option*4Lift* .text.*6Option*9typecheck* .text.*6Packed*10PrefilterI* .text.*6Result*5Lower*
.text.*6Scheme*7TryFrom* .text.*6Sender*14openclaw_store* .text.*6Sender*6notify* .text.*6Sender*7reqwest*
.text.*6Shared*6engine* .text.*6String*10dying_next* .text.*6String*11try_reserve* .text.*6String*14reserve_rehash*
.text.*6String*19ContentDeserializer* .text.*6String*4Drop* .text.*6String*4push* .text.*6String*5Clone*
.text.*6String*9write_str* .text.*6TryVec*8wasmtime* .text.*6agents* .text.*6all_of*7compile* .text.*6any_of*7compile*
.text.*6as_str* .text.*6client*4Body* .text.*6client*5build* .text.*6custom*14openclaw_agent*
.text.*6format*10serde_json* .text.*6header*12openclaw_net* .text.*6header*13openclaw_exec* .text.*6invoke*3run*
.text.*6invoke*6handle* .text.*6marker*7set_val* .text.*6minmax*10serde_json* .text.*6notify*9add_watch*
.text.*6output*4data* .text.*6output*7message* .text.*6packed*3new* .text.*6parser*3str* .text.*6pragma*
.text.*6random*14openclaw_agent* .text.*6random*4core* .text.*6reason* .text.*6redact* .text.*6schema*
.text.*6secret*6Config* .text.*6semver* .text.*6skills*12choose_agent* .text.*6skills*3run* .text.*6socket*
.text.*6string*3get* .text.*6subtle*6rustls* .text.*6thread* .text.*6triple* .text.*7Clients*7servers* .text.*7Condvar*
.text.*7Content*12openclaw_api* .text.*7Display*12openclaw_api* .text.*7Display*13openclaw_exec*
.text.*7Display*14rustc_demangle* .text.*7GcStore*16openclaw_runtime* .text.*7PathBuf*12openclaw_mcp*
.text.*7SetOnce*4core* .text.*7Trailer*12openclaw_mcp* .text.*7___rustc* .text.*7builder*3new*
.text.*7compile*8openclaw* .text.*7compile*9component* .text.*7end_map*16openclaw_runtime* .text.*7exports*10FromReader*
.text.*7exports*8openclaw* .text.*7flatten*6Plugin* .text.*7gateway*3run* .text.*7gateway*5serve* .text.*7headers*
.text.*7imports*10FromReader* .text.*7imports*7Network* .text.*7ipnsort*15openclaw_skills* .text.*7map_err*5Bytes*
.text.*7matchit* .text.*7oneshot*14openclaw_agent* .text.*7options*7Options* .text.*7pattern*7compile*
.text.*7request*8location* .text.*7reqwest*3Uri* .text.*7reqwest*4core* .text.*7reqwest*5retry*
.text.*7reqwest*8redirect* .text.*7reserve* .text.*7runtime*4drop* .text.*7runtime*4time* .text.*7runtime*6module*
.text.*7runtime*7ValType* .text.*7runtime*8function* .text.*7streams*8instance* .text.*7strtime*7Display*
.text.*7to_json*12openclaw_api* .text.*7toolbox*10Dispatcher* .text.*8AnyValue*3new* .text.*8FieldMap*6append*
.text.*8OnceLock*14openclaw_agent* .text.*8OsString*8openclaw* .text.*8Receiver*6notify*
.text.*8Requests*12Deserializer* .text.*8Settings*4read* .text.*8SlimAVX2*13new_unchecked* .text.*8SlimAVX2*4find*
.text.*8ToolSpec*15DeserializeSeed* .text.*8VecDeque*3Run* .text.*8WriteBuf*13openclaw_exec* .text.*8__private*
.text.*8chacha20* .text.*8compiler*10serde_json* .text.*8foldhash* .text.*8httparse* .text.*8indexmap*10serde_json*
.text.*8instance*16openclaw_runtime* .text.*8instance*8Instance* .text.*8manifest*5check* .text.*8openclaw*7Command*
.text.*8provider*7Request* .text.*8provider*8openclaw* .text.*8register* .text.*8required*16jsonschema_value*
.text.*8rusqlite*3get* .text.*8rusqlite*5cache* .text.*8rusqlite*5types* .text.*8rusqlite*9Statement*
.text.*8schedule*12multi_thread* .text.*8schemars*6schema* .text.*8schemars*8generate* .text.*8settings*4load*
.text.*8settings*7Default* .text.*8settings*8describe* .text.*8tempfile* .text.*8tempfile*4file*
.text.*8to_value*6String* .text.*8wasmtime*3new* .text.*8wasmtime*6config* .text.*9Authority*4port* .text.*9Component*
.text.*9HeaderMap*7reqwest* .text.*9Placement*11Deserialize* .text.*9SliceRead*12openclaw_api*
.text.*9SliceRead*16openclaw_gateway* .text.*9SyncWaker*6notify* .text.*9Validator*8is_valid*
.text.*9axum_core*8response* .text.*9component*8matching* .text.*9drop_slow*14regex_automata*
.text.*9hashbrown*10extensions* .text.*9hashbrown*13openclaw_exec* .text.*9hashbrown*17openclaw_registry*
.text.*9http_body*4Body* .text.*9isa_flags* .text.*9lifecycle*15spawn_unchecked* .text.*9min_items*10serde_json*
.text.*9once_cell* .text.*9scheduler*12openclaw_mcp* .text.*9semaphore*16openclaw_runtime*
.text.*9smallsort*10jsonschema* .text.*9try_clone* .text.*9yield_now*16openclaw_runtime*
) } } INSERT BEFORE .text;
