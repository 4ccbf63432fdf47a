;; A tool that returns nothing, beside as many 60 MiB memories as the test puts in.
(component
  (core module $hoard (memory 960))
  ;; hoard
  (core module $code
    (memory (export "memory") 1)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 1024)
    (func (export "call") (param i32 i32 i32 i32) (result i32) i32.const 0))
  (core instance $code (instantiate $code))

  (type $error (variant (case "denied" string) (case "invalid" string) (case "failed" string)))
  (type $media (record (field "mime-type" string) (field "data" (list u8))))
  (type $content (variant (case "text" string) (case "media" $media)))
  (type $output (record (field "content" (list $content)) (field "details" (option string))))
  (func $call (param "name" string) (param "arguments" string) (result (result $output (error $error)))
    (canon lift (core func $code "call") (memory (core memory $code "memory")) (realloc (core func $code "realloc"))))
  (instance $tools
    (export "error" (type $error))
    (export "media" (type $media))
    (export "content" (type $content))
    (export "tool-output" (type $output))
    (export "call" (func $call)))
  (export "openclaw:plugin/tools@1.0.0" (instance $tools)))
