//! What `web_fetch` makes of each kind of content.

use super::*;

const URL: &str = "http://site.test/docs/page";

fn read(answer: Answer, settings: Value, mode: &str) -> Result<String, String> {
    let home = Offline::behind(move |_| answer.clone(), fetch_settings(settings));
    home.call("web_fetch", json!({"url": URL, "extractMode": mode}))
}

fn markdown(answer: Answer) -> String {
    read(answer, json!({}), "markdown").unwrap()
}

fn typed(content_type: &str, body: impl Into<axum::body::Bytes>) -> Answer {
    Answer::new(200, body).header("content-type", content_type)
}

fn article() -> Answer {
    let prose =
        "<p>Crabs walk sideways, because their legs bend that way, and it has served them well enough.</p>".repeat(8);
    html(format!(
        r##"<title>On crabs</title><base href="/guide/"><style>p {{ color: red }}</style>
        <nav><a href="/">Home</a></nav><div class="sidebar"><a href="/shop">Buy a bucket</a></div>
        <article><h2>Gait<a href="#gait">¶</a></h2>{prose}<script>track()</script>
        <p>See <a href="../legs?a=1&amp;b=2">legs</a> and <code>walk_left()</code>. <img alt="A crab" src="crab.png"></p>
        <pre><code class="language-rust">fn main() {{
    walk(&amp;LEFT);
}}</code></pre>
        <table><tr><th>Kind<th>Name<th>Legs<tr><td rowspan=2>Sea<td>King<td>8<tr><td>Blue<td>10<tr><td colspan=2>All<td>18</table>
        {prose}</article><footer>All rights reserved</footer>"##
    ))
}

#[test]
fn markdown_keeps_tables_code_and_absolute_links_and_drops_the_rest() {
    let page = markdown(article());
    for kept in [
        "Title: On crabs\n",
        "## Gait\n",
        "[legs](http://site.test/legs?a=1&b=2) and `walk_left()`",
        "![A crab](http://site.test/guide/crab.png)",
        "```rust\nfn main() {\n    walk(&LEFT);\n}\n```",
        "| Kind | Name | Legs |\n",
        "| Sea | King | 8 |\n|  | Blue | 10 |\n| All |  | 18 |",
    ] {
        assert_has(&page, kept);
    }
    ["Home", "bucket", "track", "color", "rights"].into_iter().for_each(|dropped| assert_lacks(&page, dropped));
}

#[test]
fn text_has_no_markup_and_without_readability_the_whole_page_is_kept() {
    let text = read(article(), json!({}), "text").unwrap();
    assert_has(&text, "See legs and walk_left().");
    assert_lacks(&text, "##");
    assert_has(read(article(), json!({"readability": false}), "text").unwrap(), "Buy a bucket");
}

#[test]
fn a_page_that_is_a_list_of_links_keeps_them() {
    let links: String = (1..=60).map(|n| format!(r#"<li><a href="{n}">Chapter number {n}</a>"#)).collect();
    let page =
        markdown(html(format!("<div><p>{}</p></div><div><ul>{links}</ul></div>", "A foreword, in short. ".repeat(5))));
    assert_has(page, "[Chapter number 60](http://site.test/docs/60)");
}

#[test]
fn json_markdown_and_source_code_arrive_as_they_were_written() {
    let text = "{\"id\": 12345678901234567890123, \"tag\": \"<b>_猫_</b>\"}";
    for content_type in ["application/json", "application/ld+json", "text/markdown", "application/octet-stream"] {
        assert_eq!(marked(&markdown(typed(content_type, text))), format!("URL: {URL}\n\n{text}"));
    }
}

#[test]
fn a_charset_comes_from_the_mark_the_header_the_page_or_the_bytes() {
    let cases: [(&str, &[u8], &str); 10] = [
        ("text/html; charset=GBK", b"\xc4\xe3\xba\xc3\xa3\xac\xca\xc0\xbd\xe7", "你好，世界"),
        ("text/html", b"<meta charset=\x22Shift_JIS\x22>\x82\xb1\x82\xf1\x82\xc9\x82\xbf\x82\xcd", "こんにちは"),
        ("text/html", b"<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=koi8-r'>\xf0\xd2\xc9\xd7\xc5\xd4", "Привет"),
        ("text/html; charset=\"euc-kr\"", b"<meta charset=utf-8>\xbe\xc8\xb3\xe7", "안녕"),
        ("text/html; charset=big5", b"\xa7A\xa6n", "你好"),
        ("text/html; charset=iso-8859-1", b"\x93caf\xe9\x94", "“café”"),
        ("text/html; charset=iso-8859-1", b"\xff\xfe+s", "猫"),
        ("text/html; charset=nonsense", b"\xe7\x8c\xab", "猫"),
        ("application/xml", b"<?xml version=\x221.0\x22 encoding=\x22EUC-JP\x22?>\xc7\xad", "猫"),
        ("text/plain", b"\xd5\xe2\xca\xc7\xd2\xbb\xb8\xf6\xc3\xbb\xd3\xd0\xc9\xf9\xc3\xf7\xb1\xe0\xc2\xeb\xb5\xc4\xd6\xd0\xce\xc4\xcd\xf8\xd2\xb3\xa3\xac", "这是一个没有声明编码的中文网页，"),
    ];
    for (content_type, body, text) in cases {
        assert_has(markdown(typed(content_type, body)), &format!("{text}\n"));
    }
}

#[test]
fn compressed_pages_are_unpacked() {
    let cases: [(&str, &[u8]); 4] = [
        ("gzip", b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xb3)\xb0\x0b\xcd+HL\xceNM\xd1Q(\xc5\xc3\xd2\xb3\xd1/\xb0\x03\x00\x18*\xee[.\x00\x00\x00"),
        ("deflate", b"x\x9c\xb3)\xb0\x0b\xcd+HL\xceNM\xd1Q(\xc5\xc3\xd2\xb3\xd1/\xb0\x03\x00\x81z\x10\x22"),
        ("deflate", b"\xb3)\xb0\x0b\xcd+HL\xceNM\xd1Q(\xc5\xc3\xd2\xb3\xd1/\xb0\x03\x00"),
        ("br", b"\x1b-\x00\xf8\x8d\x93\x5c\xfd\xe2\x9c\xdb\xd8<\xe2X\xd2\xfaQ\xad <\x15HU)\xc2T)\xf0L*\xc7s\xd6N\xc3\xc3\x05"),
    ];
    for (coding, body) in cases {
        assert_has(markdown(html(body).header("content-encoding", coding)), "Unpacked, unpacked, unpacked, unpacked.");
    }
}

/// A PDF of one or two pages with a line on each, shown with different operators.
fn pdf(lines: &[&str]) -> String {
    let kids: String = (0..lines.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!(
            "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>>>",
            lines.len()
        ),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".into(),
        "<</Title(A report)>>".into(),
    ];
    for (line, show) in lines.iter().zip(["Tj", "'"]) {
        let stream = format!("BT /F 12 Tf 70 700 Td ({line}) {show} ET");
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()));
    }
    let (mut file, mut table, size) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned(), objects.len() + 1);
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R/Info 4 0 R>>\nstartxref\n{}\n%%EOF",
        file.len()
    )
}

#[test]
fn a_pdf_gives_its_text_whatever_type_it_is_served_as() {
    for content_type in ["application/pdf", "application/octet-stream"] {
        let page = markdown(typed(content_type, pdf(&["First page", "Second page"])));
        assert_eq!(marked(&page), format!("Title: A report\nURL: {URL}\n\nFirst page\n\nSecond page"));
    }
    assert_has(markdown(typed("application/pdf", pdf(&[""]))), "It may be a scan");
    assert_has(
        read(typed("application/pdf", "%PDF-1.4 and no more"), json!({}), "text").unwrap_err(),
        "the PDF is damaged",
    );
}

#[test]
fn a_page_of_ten_megabytes_is_read_within_the_memory_cap_or_cut_with_a_notice() {
    let most = json!({"maxResponseBytes": 10_000_000, "timeoutSeconds": 120});
    let page = |piece: &str| html(format!("<p>The start.</p>{}", piece.repeat(9_990_000 / piece.len())));
    let prose = page(&format!("<p>{}</p>", "Crabs walk sideways, as ever. ".repeat(10)));
    assert_has(markdown(prose.clone()), "The download was cut at 2000000 bytes");
    for (page, notice) in [
        (prose, "fetch it again with offset 50000."),
        (page("<b>x</b> "), "The page was cut after 200000 tags."),
        (page("<div>"), "The page was cut where it nests over 256 deep."),
    ] {
        let text = read(page, most.clone(), "markdown").unwrap();
        assert!(text.contains("The start.") && text.ends_with(notice), "{}", text.lines().last().unwrap());
    }
}
