//! The comments of modules, and the declarations that they stand before.

use super::names::Names;
use super::syntax::lexer::{self, Tok, Token};
use crate::source::{FileId, Sources, Span};
use smallvec::SmallVec;

/// All that lies between two tokens.
pub struct Comment {
    pub span: Span,
    /// Where a name would start, if a declaration or definition follows.
    pub names: SmallVec<u32, 2>,
}

/// The comments in the user's modules that mention a word.
pub fn comments_with(sources: &Sources, word: &str) -> Vec<Comment> {
    let mut comments = Vec::new();
    for (file, source) in (0..).map(FileId).zip(sources.files()) {
        let (text, mut from) = (&source.text, 0);
        while let Some((header, _)) = lexer::banners(text, from, "MODULE").next()
            && !source.built_in
            && text[from..].contains(word)
        {
            let tokens = lexer::tokenize(file, text, header.start..text.len(), &mut Names::default());
            for (index, pair) in tokens.windows(2).enumerate() {
                let span = Span { file, start: pair[0].span.end, end: pair[1].span.start };
                if sources.text(span).contains(word) {
                    comments.push(Comment { span, names: names(&tokens[index + 1..]) });
                }
            }
            from = header.end.max(tokens[tokens.len() - 1].span.end as usize);
        }
    }
    comments
}

fn names(following: &[Token]) -> SmallVec<u32, 2> {
    let has_keyword = matches!(following[0].kind, Tok::Mark("CONSTANT" | "VARIABLE" | "LOCAL"));
    let following = &following[usize::from(has_keyword)..];
    // The name of `a ++ b` is its second token.
    let symbol = following.get(1).filter(|second| matches!(second.kind, Tok::Symbol(_)));
    following.first().into_iter().chain(symbol).map(|token| token.span.start).collect()
}
