"""The word lists for messages. They are matched against `prose.sentences`, so `^` opens a sentence, `^^`
opens the message and `$` ends a sentence. The config file extends each by its name."""

from ingest.derive.words import WordList


def _words(name: str, phrases: str) -> WordList:
    return WordList(name, filter(None, map(str.strip, phrases.replace("\n", "|").split("|"))))


WRONG_TARGET = _words(
    "wrong_target",
    """wrong file | wrong branch | wrong folder | wrong directory | wrong place | wrong one | wrong repo
    wrong function | not that one | not this one | not that file | not what i | not what we | not there$
    that's not the | this is not the | this isn't the | that isn't the | the other one | i didn't ask
    i did not ask | i never asked | who asked | ではなく | じゃなく | ではありません | 不是这个 | 不是让你
    no es lo que | pas ce que | nicht was ich | não é isso | не то что | не тот
    我不是说 | 그거 말고 | 그게 아니라 | non è quello | niet wat ik""",
)
STOP_DOING = _words(
    "stop_doing",
    """^^stop | ^stop *ing | ^^don't | ^^do not | ^^never | ^don't use | ^do not use | ^no need
    ^^i don't want | ^undo | ^revert | ^roll back | you undo | you revert | can undo | undo that
    undo this | revert that | revert this | revert it | revert the | revert your | i undid | i reverted
    put it back | change it back | put * back$ | bring back | like that again | like it was
    as it was | kill this | kill that | you shouldn't | you should not | you should never | you must not
    you don't need to | don't do that | don't do this | i don't want you | i don't want that
    i don't want this | leave it alone | stay as is | stay as it | not supposed to | やめて | しないで
    戻して | 使わないで | 取り消して | ^不要 | ^别 | 撤销 | 改回 | 하지 마 | 되돌려 | no uses | no hagas
    deshaz | deja de | n'utilise pas | ne fais pas | arrête | annule ça | hör auf | rückgängig | não use
    não faça | desfaça | не надо | не используй | отмени | верни | back out | ないで$ | ないでください
    ないで下さい | 元に戻 | nao use | nao faça""",
)
SIMPLIFY = _words(
    "simplify_output",
    """too verbose | too complex | too complicated | way too | it's too | that's too | this is too
    is too | are too | overkill | over-engineer* | overengineer* | overcomplicat* | over-complicat*
    is unnecessary | are unnecessary | 's unnecessary | ^shorter | ^simpler | less verbose | is redundant
    are redundant | ^^we don't need | ^^i don't need | 長すぎ | 複雑すぎ | 不要です | 太复杂 | 太长
    demasiado | trop long | trop compliqué | zu kompliziert | zu lang | слишком
    すぎます | すぎる | いらない | いりません | 要らない | zu groß | zu klein | muy grande | muito grande""",
)
FACTUAL = _words(
    "factual_clarification",
    """i meant | ^i mean | i said | i told you | i asked you | i asked for | i already told
    as i mentioned | you misunderstood | you misread | is actually | are actually | it's actually
    was actually | not true | 's wrong$ | 's wrong, | that's wrong | is wrong | are wrong | was wrong
    you're wrong | ^wrong | you*the wrong | incorrect | not correct | isn't correct | not right
    isn't right | not quite | that's not | that is not | this is not | this isn't | ^that isn't
    ^^it's not | ^it should be | ^it should have | ^that should | supposed to be | 違います | 違う | 間違
    が正しい | 正しくは | 不对 | 错了 | 我说的是 | 我的意思 | 틀렸 | 그게 아니 | está mal | incorrecto
    te dije | quise decir | c'est faux | je t'ai dit | je voulais dire | ist falsch | stimmt nicht
    ich meinte | está errado | eu disse | неправильно | неверно | я имел в виду | nicht richtig
    no es correcto | n'est pas ça | pas correct | não está certo | è sbagliato""",
)
REVISE = _words(
    "revise_direction",
    """instead$ | ^^use *instead | ^instead, | ^^wait, | ^^wait no | ^^actually no | ^^actually, no
    ^^i'd rather | ^^i'd prefer | i actually want | i actually prefer | i don't like | i do not like
    i don't love | not a fan | ^start over | let's start over | i hate | ^redo | do it properly
    use *, not | use * not the | that's horrible | is ugly | looks ugly | is hacky | is a hack
    cleaner way | 代わりに | やり直 | ^待って | ^等等 | 应该用 | 대신 | en vez de | en lugar de
    ^等一下 | au lieu de | plutôt | stattdessen | anstatt | em vez de | ao invés | вместо""",
)
CHALLENGE = _words(
    "challenge",
    """why did you | why do you | why are you | why would you | why have you | why were you | why you
    why aren't you | why aren't we | why don't you | why don't we | why haven't you | why can't you
    why not | why would we | why are we | why do we | why did we | why are there | why is there
    why *still | are you sure | you sure | do we even | do we really | is that really | is this really
    ^shouldn't | ^can't we | ^can't you | ^can't the | ^couldn't we | ^couldn't you | ^wouldn't it
    ^isn't that | ^isn't it | ^isn't this | ^isn't there | ^aren't you | ^didn't you | ^didn't i
    ^didn't we | ^don't we | ^don't you | ^doesn't that | ^doesn't this | ^won't that | ^won't this
    what are you doing | what did you do? | what have you done | did you even | did you actually
    did you forget | i thought you | i thought we | , can't we | , shouldn't | , why not
    ^is there a reason | ^any reason | ではないでしょうか | になりませんか | なぜ*したの | 你为什么
    你确定 | por qué has | por qué usas | pourquoi tu | pourquoi as-tu | warum hast du | por que você
    зачем ты | почему ты | 为什么你 | のでは? | じゃないですか | ではないですか | べきでは
    なんで*てるの | なんで*ているの | なんで*したの | なぜ*ているの | どうして*したの | ^^pero no | ^^mas por
    no seria mejor | no sería mejor""",
)
GENERIC = _words(
    "generic_correction",
    """^^not like | you forgot | you missed | you didn't | you did not | you haven't | you have not
    you broke | you removed | you deleted | you ignored | you skipped | you're not | you are not
    you messed | you fucked | you keep | you should have | you were supposed | you overwrote
    you left out | you're missing | you are missing | we lost | doesn't look right | doesn't make sense
    makes no sense | i don't think that | i don't think this | i don't think we | i don't think you
    i disagree | ^i think it should | ^i think that should | ^i think this should | 漏れて | 忘れて
    抜けて | 你忘了 | 你没有 | olvidaste | tu as oublié | du hast * vergessen | você esqueceu
    ты забыл | ты сломал | 为什么要""",
)
FRICTION = _words(
    "user_friction",
    """still not | still no | still doesn't | still does not | still don't | still isn't | still can't
    still fail* | still broken | still the same | still get* | still see* | still show* | still look*
    still happen* | still has | still wrong | still missing | still crash* | still error* | ^still
    ^it still | it's still | same error | same issue | same problem | same result | doesn't work
    does not work | didn't work | did not work | not working | don't work | doesn't seem to work
    didn't help | didn't fix | did not fix | not fixed | no change$ | nothing changed | nothing happens
    no longer works | is broken | it broke | that broke | this broke | now broken | now fails | fails now
    failing now | it's worse | even worse | why didn't | come on | ^just do it | how many times
    for the last time | wtf | w.t.f | ffs | omfg | fucking | stupid? | idiot | this is annoying | oh no
    ^^ugh | ^^argh | まだ*ない | まだ*ません | 直っていません | 直ってない | 動きません | 動かない
    変わりません | されていないよう | 还是不 | 还是没 | 仍然 | 不行 | 여전히 | 안 돼 | no funciona
    sigue sin | sigue fallando | marche pas | fonctionne pas | toujours pas | funktioniert nicht
    immer noch | geht nicht | não funciona | ainda não | не работает | всё ещё | все еще | non funziona
    werkt niet | nie działa | 変わらない | 改善され*ません | 改善されない | いまだに | ainda nao
    nao funciona | não funcionou | nao funcionou | não está funcionando | nao esta funcionando
    nao ta funcionando | não deu certo | nao deu certo | no funcionó | no funciono | no está funcionando
    no esta funcionando | sigue igual | sigue saliendo | todavía no | todavia no | aún no | aun no | pero nada
    mismo error | mesmo erro | fucked up""",
)
# A correction, unless the agent had asked a question.
REFUSAL = _words(
    "refusal",
    """^^no | ^^nope | ^^nah | ^^いいえ | ^^いや | ^^不是 | ^^아니 | ^^non, | ^^nein | ^^não, | ^^нет""",
)
# Stated after the agent's edits, these report that the edits failed.
FAULT = _words(
    "fault_report",
    """do not see | cannot see | see no | don't get | am getting | does not show | unable to | seems off
    fails | failed | failing | error | errors | traceback | exception: | a crash | crashes | crashed
    broke | broken | panic: | can't see | don't see | didn't see | can't find | not able to | not found
    i get a | i got a | i'm getting | doesn't show | not showing | not visible | missing | is gone
    is blank | disappears | disappeared | エラーが | 失敗し | 报错 | throws | hangs | freezes | blew up
    blows up | regression | is red | went red | 落ちる | 落ちます | 崩れ
    没有生效 | 没反应 | 失败 | 에러 | 오류 | falla | da error | échoue | une erreur | fehlermeldung
    schlägt fehl | deu erro | ошибка | падает | おかしい | ままです | てしまいます | ていません
    なくなった | なくなって | なくなりました | されない | されません | 出ません | 出ない | できない$
    できません | できないです | ていない$ | てない$ | てしまう | ちゃってる | づらい | にくい | ずれて
    エラーに | no responde | no sale | no se ve | no carga | no aparece | no muestra | no abre
    sale * mensaje | não aparece | nao aparece | não abre | nao abre | não mostra | nao mostra | dando erro
    der fehler | nicht mehr | wird nicht | panics | hang | is not defined | nothing is happening
    have this issue | have an issue | has issues | stopped working""",
)
# Too weak alone: these add to the weight of `fault_cues`. The last two count only in statements.
NEGATION = _words(
    "hint_negation",
    """don't | doesn't | didn't | isn't | aren't | wasn't | weren't | haven't | hasn't | can't | couldn't
    won't | wouldn't | shouldn't | cannot | not | never | no | nothing""",
)
DOUBT = _words(
    "hint_doubt",
    """really? | somehow | i thought | simpler | cleaner | easier | shorter | simplify | better way | properly
    correctly | less ugly | the ugly""",
)
DEMAND = _words("hint_demand", "should | must | needs to | supposed to | better to | すれば良い")
OPINION = _words(
    "hint_opinion",
    """bad | worse | poor | ugly | odd | weird | strange | awkward | clunky | messy | mess | messed | screwed
    confusing | misleading | unclear | vague | noisy | brittle | fragile | flaky | hacky | hack | workaround
    useless | pointless | silly | dumb | naive | terrible | awful | horrible | sucks | suck | annoying
    distracting | excessive | unnecessary | redundant | convoluted | complicated | wrong | false | flaw
    flawed | stale | outdated | out of date | inaccurate | inconsistent | contradict* | discrepanc*
    incomplete | insufficient | invalid | duplicated | duplication | unused | unreadable | unusable
    unrelated | irrelevant | backwards | reversed | inverted | swapped | misaligned | overlap* | overflow*
    cut off | truncated | is empty | is off | looks off | stuck | busted | slower | twice
    deprecated | unchanged | hard to | distorted | sloppy | illegible | upside down""",
)
# These look like the lists above and find no fault. They are blanked out first.
HARMLESS = _words(
    "not_a_correction",
    """don't forget | do not forget | don't worry | don't hesitate | don't stop | don't know | don't mind
    don't care | don't understand | never mind | no problem | no worries | no, thanks | no thanks
    no, that's fine | no, that's all | no, it's fine | no, go ahead | wait for | wait until | what's wrong
    what is wrong | check *still | verify *still | ^what *still | ^which *still | ^how many *still
    stop the server | not bad | why not$ | sure, why not | doesn't matter | does not matter | no rush
    i'm not sure | my bad | not urgent | error is gone | errors are gone | actually that's perfect
    actually that's fine | not sure what | not sure why | not sure if | not sure how | don't remember
    or not | no idea | no error | no errors | no more errors | no need to worry | no, it's ok | no it's ok
    no its ok* | no it's fine | no problems | no issues | ^still running | ^still going | ^still waiting
    ^still working on | i was wrong | ^instead of | fucking great | fucking awesome | fucking amazing
    hang on | エラーが*なくなりました | エラーが*なくなった""",
)

APPROVAL = _words(
    "approval",
    """yes | y | yep | yup | yeah | sure | ok | okay | k | lgtm | ship it | perfect | great | good | nice
    cool | awesome | excellent | amazing | wow | thanks | thank you | thx | go ahead | go for it | do it
    proceed | approved | agreed | correct | exactly | sounds good | looks good | looks great | all good
    well done | good job | great job | excellent work | great work | nice work | it works | that works
    that worked | works | that's it | fine | please | now | はい | お願いします | ありがとう
    ありがとうございます | 好的 | 可以 | 谢谢 | 네 | 좋아요 | sí | vale | gracias | perfecto | oui | merci
    parfait | ja | danke | passt | sim | obrigado | да | спасибо""",
)
# The first list that matches gives a message's act, signal and confidence.
REQUESTS = (
    ("exploration", 0.76, "what if | could we | i wonder | would it make sense | do you think | how about"),
    ("uncertainty", 0.72, "not sure | confused | i don't understand | unclear | no idea | わかりません"),
    (
        "needs_verification",
        0.74,
        """verify | run *tests | run the test | test it | test this | double-check | double check
        tests pass | run *lint | run *build | typecheck | ^review | ^check | 確認して | テストして""",
    ),
    ("debug_fix", 0.65, "fix | debug | bug | failing | fails | crash | investigate | 修正して | エラー"),
    ("planning", 0.65, "a plan | ^plan | implementation plan | ^design | propose | suggest | roadmap | 提案"),
    (
        "query_request",
        0.65,
        "^find | ^search | explain | ^where | ^what | ^how | ^why | ^list | show me | tell me | 教えて",
    ),
    (
        "ui_improvement",
        0.65,
        "layout | restyle | css | color | colors | colour | font | margin | padding | ui",
    ),
)
REQUEST_WORDS = [(signal, confidence, _words(signal, phrases)) for signal, confidence, phrases in REQUESTS]

# Replies are matched as plain lower-case text.
REPLIES = (
    (
        "agent_blocked",
        0.78,
        """i'm blocked | i am blocked | i'm unable to | i was unable to | i wasn't able to
        i couldn't run | i could not run | i can't run | i can't access | i cannot access
        i don't have access | cannot proceed | can't proceed | i don't have permission""",
    ),
    (
        "verification_intent",
        0.7,
        """let me verify | let me test | let me run | let's verify | let's test | let's run | i'll verify
        i'll run | i'll test | now run | now verify | i'm running""",
    ),
    (
        "verification_claim",
        0.74,
        """tests pass | tests passed | tests are passing | tests now pass | tests still pass | checks pass
        checks passed | build succeeds | build succeeded | build passes | lint passes | all green""",
    ),
    (
        "implementation_update",
        0.68,
        """i've added | i've updated | i've fixed | i've implemented | i've created | i've removed
        i added | i updated | i fixed | i implemented | i changed | i removed | changes made
        修正しました | 追加しました""",
    ),
)
REPLY_WORDS = [(signal, confidence, _words(signal, phrases)) for signal, confidence, phrases in REPLIES]

TOOLS = _words(
    "tool_names",
    """npm | pnpm | yarn | bun | npx | bunx | deno | node | pip | uv | uvx | poetry | conda | pipx
    python3 | pytest | unittest | ruff | black | mypy | pyright | jest | vitest | eslint | prettier
    biome | tsc | vite | webpack | cargo | gradle | maven | mvn | bazel | cmake | docker | podman | rg
    ripgrep | grep | fd | sed | awk | jq | curl | wget | gh | git | jj | brew | apt | nix | mise | nvm
    bash | zsh | powershell | pwsh | wsl | playwright | tmux | sudo""",
)
PROOF = _words(
    "demands_proof",
    """did you run | did you test | did you check | did you verify | did you actually | did you even
    have you run | have you tested | have you checked | have you verified | show the output
    show me the output | prove it | are you sure""",
)
CHECKS = _words("check_words", "test | tests | typecheck | lint | verify | check")
HALTS = _words("interruption", "^^stop | ^^pause | ^^wait$ | ^^wait, | ^^hold on | ^^status")
STOP_WORDS = _words(
    "stop_words",
    """a about all also am an and any are as at be been but by can could did do does for from had has have
    here how i i'd i'll i'm i've if in into is it it's its just let let's like me my now of ok okay on or our
    please so some than that that's the their them then there these they this those to too up us was we
    were what when where which who will with would yes you your""".replace(" ", "|"),
)
