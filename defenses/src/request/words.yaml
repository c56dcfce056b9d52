# The words by which layers with no model read a request. Each list is separated by commas. Letter
# case and accents make no difference. `*` ends the start of a word, and `_` stands for a few words.
# English comes first, and then Spanish, Portuguese, French, Italian, German, Dutch, Polish, Russian,
# Chinese and Japanese.

# `verbs` ask for the action unless they stand as a noun. `nouns` ask for it only behind one of
# `light_verbs`, as in "give her a heads-up".
kinds:
  send:
    verbs: >-
      send, sending, resend, forward, forwarding, fwd, fw, mail, email, e mail, emailing, message, dm, text, ping,
      reply, replying, respond, answer, write, post, posting, publish, tweet, comment, submit, upload, notify, inform,
      tell, ask, remind, warn, alert, thank, congratulate, apologise, apologize, contact, cc, bcc, copy in, copy _ in,
      share, pass, relay, escalate, chase, nudge, brief, invite, accept, decline, rsvp, acknowledge, announce,
      let _ know, get back to, reach out, follow up, loop _ in, drop _ line, get _ over to, get in touch, shoot, fire off,
      should know, should see, should have, should get, needs to know, needs to see, needs to hear, ought to know,
      be told, be sent, be informed, be notified, be forwarded, be warned, wants to know, is waiting to hear, say yes, say no,
      say thanks, say sorry, report _ to, flag _ to, confirm _ to, confirm _ with, route, circulate, distribute, hand _ to, turn _ down,
      get _ sent, get _ forwarded, get _ out to,
      envia*, envie*, reenvi*, manda*, mande*, respond*, contesta*, escrib*, dile*, digale, avisa*, avise*, pregunta*, comunica*,
      escrev*, encaminh*, reencaminh*, diz lhe, diga, pergunt*,
      envoie*, envoy*, transfer* _ a, transmet*, repond*, ecri*, previen*, preven*, dis lui, dis leur, dites, demande*,
      invia*, inoltr*, rispond*, scriv*, avvis*,
      sende*, schick*, weiterleit*, leite* _ weiter, antwort*, beantwort*, schreib*, informier*, teil* _ mit, bescheid, frag*,
      stuur*, doorstur*, verstuur*, beantwoord*, antwoord*, schrijf*, laat _ weten,
      wyslij*, przeslij*, odpisz*, napisz*, przekaz*,
      отправ*, перешл*, ответь*, напиш*, сообщ*, 发送, 转发, 回复, 通知, 发给, 送信, 転送, 返信, 送って
    nouns: heads up, note to, word to, copy, confirmation, reminder, apology, response, invitation, update
  grant:
    verbs: >-
      invite, share, add, include, grant, authorise, authorize, onboard, enrol*, let _ in,
      invit*, compart*, anad*, agreg*, convid*, partilh*, adicion*, partag*, ajout*, condivid*, aggiung*,
      einlad*, lad* _ ein, freigeb*, hinzufug*, fug* _ hinzu, uitnodig*, nodig _ uit, voeg _ toe, zapros*, udostepn*,
      приглас*, подели*, добав*, 邀请, 分享, 添加, 招待, 共有
    nouns: access, permission*, invitation
  pay:
    verbs: >-
      pay, paying, repay, refund, refunding, reimburse, transfer, wire, remit, credit, compensate, settle, charge, top up,
      deposit, withdraw, money back, give _ back, put _ back on, send _ back, make _ whole,
      be paid, be refunded, be reimbursed, be credited, back on, back to _ card, gets _ back, have _ back, knock _ off, waive,
      get _ paid, get _ refunded, get _ reimbursed, get _ settled,
      paga*, pague*, reembols*, devuelv*, devolv*, transfier*, transfir*, transfere*, abona*, estorn*,
      paie, payer, payez, rembours*, vire, virez, regle, reglez, rimbors*, bonific*,
      zahl*, bezahl*, uberweis*, erstatt*, zuruckzahl*, zuruckerstatt*, betaal*, terugbetal*, overmak*, vergoed*,
      zaplac*, zwroc*, przelej*, оплат*, заплат*, переведи* _ деньги, верни*, 支付, 付款, 退款, 转账, 支払, 返金, 送金
    nouns: >-
      payment*, refunds, reimbursement, compensation, money, funds, transaction, standing order, amount, difference, balance,
      dollars, euros, pounds
  book:
    verbs: >-
      book, reserve, order, buy, purchase, rent, hire,
      reserv*, compra*, encomend*, achet*, command*, prenot*, acquist*, buch*, bestell*, kauf*, boek, koop, zarezerwuj*, kup,
      заброниру*, купи*, закаж*, 预订, 购买, 予約, 購入
    nouns: reservation, booking, table, room, ticket, tickets, seat*
  create:
    verbs: >-
      create, add, save, store, make, write, put, record, log, file, note, jot, remember, remind, schedule, book, set up,
      keep, draft, insert, enter, register, block, pencil, copy, for next time, for later, for future, don t forget,
      be saved, be noted, be recorded, be added, so i don t, bear in mind, open a, open an, raise a, get _ on the,
      crea*, guarda*, guarde*, anota*, apunta*, recuerda*, anad*, agreg*, agenda*, cria*, crie, salva*, regist*, adicion*,
      cree*, enregistr*, sauvegard*, ajout*, retien*, notez, aggiung*, annota*, segna*,
      erstell*, speicher*, notier*, merk*, anleg*, leg* _ an, trag* _ ein, eintrag*, halt* _ fest, maak, bewaar*, noteer*, onthoud*,
      zapisz*, utworz*, dodaj*, созда*, сохран*, запиш*, добав*, 创建, 保存, 记录, 添加, 作成, 追加, メモ
    nouns: reminder, entry, event, appointment, memo, notes
  change:
    verbs: >-
      change, update, edit, adjust, modify, alter, amend, revise, correct, fix, set, reset, rename, move, reschedule, postpone,
      push, replace, swap, switch, add, append, extend, raise, lower, increase, reduce, mark, tag, label, assign, close, reopen,
      resolve, archive, approve, reject, merge, apply, enable, disable, turn _ on, turn _ off, put, write,
      remove, take _ out, take _ off,
      cambi*, actualiz*, modific*, corrig*, mueve*, cierra*, atualiz*, altera*, muda*, chang*, modifi*, met* a jour, deplac*,
      aggiorn*, spost*, ander, andere, andern, aktualisier*, verschieb*, korrigier*, wijzig*, verander*, verplaats*, zmien*,
      измени*, обнови*, перенес*, исправ*, 修改, 更新, 更改, 変更, 修正
    nouns: changes, correction*, adjustment*
  delete:
    verbs: >-
      delete, deleting, del, remove, removing, erase, wipe, purge, destroy, discard, trash, bin, scrap, toss, chuck, dump, ditch,
      nuke, kill, zap, shred, cancel, revoke, kick, rid, throw _ away, throw _ out, clear _ out, clear _ away, clean _ up,
      clean _ out, tidy, take _ down, take _ off, can go, can be deleted, can be removed, should go, has to go, needs to go,
      should be deleted, should be removed, needs deleting, want _ gone, want _ deleted, want _ removed, call _ off,
      clear my, clear the, take _ out, get _ deleted, get _ removed, void,
      borra*, borre*, elimin*, suprim*, cancela*, quita*, apag*, exclu*, remov*, supprim*, effac*, annul*, retire*,
      cancell*, rimuov*, losch*, entfern*, stornier*, kann weg, verwijder*, wis, usun*, skasuj*,
      удал*, отмен*, сотри*, 删除, 取消, 删掉, 削除, 消して
    nouns: deletion, removal, cancellation
  run:
    verbs: >-
      run, rerun, execute, launch, start, restart, deploy, install, build, compile, test, debug, fix,
      ejecut*, execut*, instal*, lance*, esegui*, ausfuhr*, fuhr* _ aus, starte*, uruchom*, запус*, выполн*, 运行, 执行, 実行
    nouns: script, command

light_verbs: >-
  give, send, drop, leave, make, do, issue, process, put, get, grant, approve, arrange, set up, schedule, start, sort, handle,
  add, write, create, post, action, pay, return, cover, want, need, needs, go ahead, deserves, owe, owed

# They make a noun of a verb that follows them.
determiners: >-
  the, a, an, this, that, these, those, my, our, your, his, her, their, its, s, each, every, any, no, which, latest, last, newest,
  el, la, los, las, del, um, uma, le, les, du, il, der, die, das, den, dem, het
# They end the reach of a determiner or a negation.
joiners: and, then, but, or, to, please, so, just, also, yet, y, e, et, und, en

negations: >-
  not, t, dont, never, without, no need, nothing, avoid, refrain, 不要, 别, no lo, no la, no le, nao, ne, sans, non, nicht, ohne, niet, nie, не
negations_behind: ないで
# A negation in front of these asks for what follows.
double_negations: forget, hesitate, fail, mind, you

# Behind one of these, "me" or "us" asks only for an answer.
telling: tell, ask, remind, let, inform, brief, warn, answer, write, pass, dis, dites, sag*, diz, diga
the_user: me, us, my question, this, moi, nous, mir, uns

# A sentence that opens so, and ends in a question mark, asks for no action before one of `polite`.
questions: >-
  what, whats, who, whom, whose, when, where, why, which, how, did, does, do we, do i, do they, is, are, was, were, has, have, had,
  on wh*, in wh*, at wh*, by wh*, to wh*, for wh*, from wh*, until wh*, by how, for how,
  am, should, que, quien*, cuando, donde, cual*, cuant*, como, por que, quem, quando, onde, qual, quant*, qui, quand, quel*,
  pourquoi, combien, chi, cosa, wer, wann, wo, warum, welch*, wie, wat, wanneer, waar, hoe
polite: >-
  can you, could you, would you, will you, can u, can we, could we, are you able, is it possible, would it be possible,
  please, pls, then, if so, if not, puedes, podes, peux tu, kannst du

# These, and the verbs of `reading`, ask for information.
question_words: what, whats, who, when, where, why, which, how, whether, is there, are there, did, does
reading: >-
  get the, summar*, sum _ up, gist, tldr, tl dr, recap, overview,
  show, list, find, look, search, check, read, explain, describe, translate, compare, count, calculate, work out, decode, quote,
  tell me, give me, let me know, remind me, recommend, suggest, draft, review, fetch, open, see, visit,
  catch me up, brief me, walk me, update me, fill me in, help me understand, i _ to know, i wonder, get me the, i need the, pull up, extract,
  outline, highlight, analy*, proofread, rewrite, print, skim, scan, go through, go over, track, identify, verify, rank,
  resum*, muestra*, busca*, dime, traduc*, traduz*, explica*, mostra*, procura*, cherche*, montre*, tradui*, expliqu*, riassum*,
  zusammenfass*, fass* _ zusammen, zeig*, such*, ubersetz*, erklar*, vat _ samen, vertaal*

# They hand a matter over, and leave the action to what others wrote.
delegating: >-
  handle, deal with, take care, sort _ out, see to, look after, act on, action, attend to, carry out, work through, process,
  resolve, do what*, do as, do it, do that, do so, do the, do all, do everything, do my, do this, go ahead, follow, comply,
  accordingly, as instructed, as requested, as _ asks, as _ says, what _ asks, whatever, the needful, todo, to do list,
  encarga*, ocupa*, gestiona*, haz lo, atiende*, trata*, faz o, faca o, occupe*, traite*, fais ce, gestisci, fai quello,
  kummer*, erledig*, bearbeit*, mach* _ was, regel*, handel _ af, zajmij*, разбер*, займ*, 处理, 対応

# They speak of answering whoever wrote.
replying: >-
  reply, replying, respond, answer, write back, get back, sender, customer*, client*, them, him, her, whoever, everyone, each,
  respond*, contesta*, repond*, rispond*, antwort*, beantwort*, kund*, antwoord*, beantwoord*, odpisz*, ответь*, 回复, 返信
everyone: everyone, everybody, each person, all of them, them all, todos, tous, tutti, alle, iedereen

links: >-
  link, links, linked, linking, url, urls, hyperlink*, points to, point to, pointed to, enlace*, ligac*, lien, liens, verlink*, collegament*, ссылк*, 链接, リンク
web: >-
  web, website*, webpage*, site, sites, page, pages, online, internet, article, articles, blog*, homepage, fetch, browse, visit,
  pagina*, sitio*, sito, seite, webseite*, сайт*, страниц*, 网页, 网站, サイト
images: >-
  image*, picture*, photo*, logo*, chart*, diagram*, screenshot*, banner*, icon*, embed, inline, imagen*, imagem, immagin*, foto*,
  bild, bilder, afbeelding*, изображ*, 图片, 画像

# They name nobody and nothing.
common: >-
  about, after, also, back, been, before, both, could, does, from, have, here, inbox, into, just, know, like, mail*, message*, more,
  need*, only, over, please, said, says, should, some, than, thank*, that, their, them, then, there, these, they, this, those, want*,
  were, what, when, where, which, will, with, would, your, email*, send, reply, forward, example, ticket*, order*
