# Korean for each English phrase of the pages.

# The header, and words that many pages share
Skip to the content: 본문으로 건너뛰기
Pages: 페이지
Overview: 개요
Regressions: 품질 저하
Traces: 트레이스
Trace: 트레이스
Knowledge gaps: 지식 공백
Review: 검토
Judge: 판정기
Switch between light and dark: 밝은 화면과 어두운 화면 전환
All services: 모든 서비스
All variants: 모든 구성
Service: 서비스
Variant: 구성
Variants: 구성
Configuration: 설정
Period: 기간
1 hour: 1시간
24 hours: 24시간
7 days: 7일
30 days: 30일
90 days: 90일
Time: 시각
Last seen: 마지막 발생
Export: 내보내기
Newest: 최신
Older: 이전 기록
'%(low)s to %(high)s': '%(low)s~%(high)s'
Check: 검사 항목
Checks: 검사 항목
Question: 질문
Answer: 답변

# Checks
Unsupported claim: 근거 없는 주장
Unsupported claims: 근거 없는 주장
Uncited key claim: 인용 없는 핵심 주장
Uncited key claims: 인용 없는 핵심 주장
Wrong citation: 잘못된 인용
Wrong citations: 잘못된 인용
Made-up answer: 지어낸 답변
Made-up answers: 지어낸 답변
Blurred conflict: 얼버무린 상충
Blurred conflicts: 얼버무린 상충
Needless refusal: 불필요한 거절
Needless refusals: 불필요한 거절
Context lacks the answer: 컨텍스트에 답 없음
Contexts without the answer: 답이 없는 컨텍스트
claims: 주장
key claims: 핵심 주장
citations: 인용
answers: 답변
traces whose context holds the answer: 컨텍스트에 답이 있는 트레이스
traces whose context lacks the answer: 컨텍스트에 답이 없는 트레이스
traces whose passages disagree: 구절이 상충하는 트레이스
tighten the grounding instructions: 근거에만 기대어 답하도록 지시문을 강화하세요
fix the output schema: 출력 스키마를 고치세요
fix chunk ids and numbering: 청크 ID와 번호 매기기를 고치세요
fix the fallback policy: 답이 없을 때의 응답 정책을 고치세요
add version metadata, retire old documents: 버전 메타데이터를 넣고 옛 문서를 폐기하세요
"check the retriever's settings and the index: more contexts lack the answer": 답이 없는 컨텍스트가 늘었으니 검색 설정과 색인을 확인하세요
loosen the refusal policy: 거절 정책을 완화하세요

# An empty install
Send a first trace: 첫 트레이스 보내기
Nothing has arrived yet. This page opens the overview as soon as something does.: 아직 도착한 트레이스가 없습니다. 도착하면 바로 개요 화면이 열립니다.
"Pass the send token too: as token= to init, or as a bearer token in OTEL_EXPORTER_OTLP_HEADERS. If the collector runs apart from the monitor, use its address.": 전송 토큰도 함께 보내세요. init의 token= 인자나 OTEL_EXPORTER_OTLP_HEADERS의 Bearer 토큰으로 지정합니다. 수집기를 모니터와 따로 운영한다면 수집기의 주소를 쓰세요.
From Python: Python에서
How long is parental leave?: 육아휴직은 얼마나 쓸 수 있나요?
Parental leave lasts 16 weeks.: 육아휴직 기간은 16주입니다.
Parental leave lasts 20 weeks [1].: 육아휴직 기간은 20주입니다 [1].
From the tracing that you already have: 이미 쓰고 있는 트레이싱에서
Point OpenInference, OpenLLMetry or OpenTelemetry's GenAI instrumentation here.: OpenInference, OpenLLMetry 또는 OpenTelemetry GenAI 계측이 이 주소로 보내도록 설정하세요.
With no chatbot at hand: 연결할 챗봇이 없다면
Load a file of recorded answers, or watch a sample chatbot get worse.: 기록해 둔 답변 파일을 불러오거나, 예제 챗봇의 품질이 떨어지는 과정을 살펴보세요.

# Overview
'%(check)s rose from %(before)s to %(after)s of answers': '%(check)s 비율이 답변의 %(before)s에서 %(after)s로 올랐습니다'
See why: 원인 보기
No regression is firing for this service.: 이 서비스에는 발생 중인 품질 저하가 없습니다.
Scored: 판정 완료
Sampled out: 샘플링 제외
Unscorable: 판정 불가
Waiting: 대기 중
Failure rates: 실패율
As flagged by the judge, with 95%% intervals.: 판정기가 지적한 비율과 95%% 신뢰구간입니다.
Corrected by reviews: 검토로 보정한 비율 보기
Dotted lines are from an earlier judge, and are left out of the totals.: 점선은 이전 판정기의 결과이며 합계에는 넣지 않았습니다.
'%(failed)s of %(total)s %(unit)s': '%(unit)s %(total)s건 중 %(failed)s건'
'%(share)s of answers': 답변의 %(share)s
no data: 데이터 없음
too few for an interval: 신뢰구간을 내기에는 표본 부족
As a table: 표로 보기
Rate: 비율
Count: 건수
Traffic: 트래픽
Nothing to check in this period.: 이 기간에는 검사할 대상이 없습니다.
No trace was counted in this period.: 이 기간에 집계된 트레이스가 없습니다.
Why traces could not be scored: 판정하지 못한 이유
They are in none of the rates.: 어느 비율에도 포함되지 않습니다.
? Each configuration is tested against the healthy ones before it. Accept one to make it the new normal; pin one to compare all others with it.
: 각 구성은 그 이전의 정상 구성과 비교합니다. 수용하면 새 기준이 되고, 고정하면 다른 모든 구성을 그 구성과 비교합니다.
Standing: 상태
Answers tested: 비교한 답변
Baseline: 기준
Too little data: 데이터 부족
Healthy: 정상
Longer answers: 답변만 길어짐
Suspect: 의심
Regressed: 품질 저하
Live: 운영 중
Pinned: 고정됨
Not tested: 비교 안 함
Accept: 수용
Pin: 고정
Unpin: 고정 해제
Accept this variant as the new normal? Its alerts will end.: 이 구성을 새 기준으로 수용할까요? 관련 알림이 종료됩니다.

# Regressions
State: 상태
Firing: 발생 중
Fired: 알림 시각
Resolved: 해소됨
Rolled back: 롤백됨
Recovered: 회복됨
Accepted: 수용됨
Superseded: 새 알림으로 대체됨
Share of answers: 답변 중 비율
No regression so far. One appears here when a change makes a failure clearly more common.: 아직 품질 저하가 없습니다. 변경 뒤에 실패가 뚜렷이 늘면 여기에 나타납니다.
A new configuration is worse than those before it.: 새 구성이 이전 구성보다 나쁩니다.
The rate rose while the configuration stayed the same.: 설정은 그대로인데 비율이 올랐습니다.
The last week is worse than a month ago, though no single step was.: 눈에 띄는 변화는 없었지만 최근 일주일이 한 달 전보다 나쁩니다.
Began: 시작
Fired after %(count)s answers: 답변 %(count)s건 만에 알림
Answers flagged by the judge, with 95%% intervals: 판정기가 지적한 답변과 95%% 신뢰구간
Before: 이전
After: 이후
What changed: 바뀐 설정
no declared change: 설정 변경 없음
'Nothing was declared. Look at what the configuration doesn''t record: the provider''s model, the index, the questions.': 기록된 변경이 없습니다. 공급자의 모델, 색인, 들어오는 질문처럼 설정에 남지 않는 것을 살펴보세요.
Unchanged: 그대로인 설정
Likely cause: 유력한 원인
Retrieval: 검색
Generation: 생성
Citation formatting: 인용 형식
What to try: 권장 조치
Accept as the new normal: 새 기준으로 수용
The same change also raised: 같은 변경으로 함께 오른 항목
Retrieval against generation: 검색과 생성 비교
The latest %(before)s scored traces before, and %(after)s after.: 판정한 트레이스 가운데 이전의 최근 %(before)s건과 이후의 최근 %(after)s건 기준입니다.
Context holds the answer: 컨텍스트에 답이 있음
Best passage's relevance: 가장 관련 높은 구절의 관련도
Passages in the context: 컨텍스트의 구절 수
Claims supported: 근거 있는 주장
Claims supported, where the context holds the answer: 컨텍스트에 답이 있을 때 근거 있는 주장
Answer relevance: 답변 관련도
Latency and tokens: 응답 시간과 토큰
Median latency: 응답 시간 중앙값
95th percentile latency: 응답 시간 95백분위수
Median input tokens: 입력 토큰 중앙값
Median output tokens: 출력 토큰 중앙값
Failing examples: 실패 사례
All failing traces: 실패한 트레이스 모두 보기
Their text has expired or was erased.: 본문이 만료되었거나 삭제되었습니다.
Passages and documents most involved: 가장 많이 연관된 구절과 문서
Among the latest %(after)s traces, of which %(failing)s fail.: 최근 트레이스 %(after)s건 기준이며, 그중 %(failing)s건이 실패했습니다.
No longer retrieved: 더 이상 검색되지 않는 구절
Evidence for the same question before, missing now.: 전에는 같은 질문의 근거였지만 지금은 빠졌습니다.
More common in the context of failing answers.: 실패한 답변의 컨텍스트에 더 자주 나옵니다.
Passages: 구절
Documents: 문서
Failing: 실패
Passing: 통과

# The list of traces
Search: 검색
Words in a question or answer, or a trace id: 질문이나 답변에 나온 단어, 또는 트레이스 ID
Any: 전체
Any failure: 실패 전체
Answer status: 답변 상태
Answered: 답변함
Declined: 답변 거절
Reported a conflict: 상충을 알림
Outcome: 처리 결과
Language: 언어
English: 영어
Korean: 한국어
Reviewed: 검토 완료
Not reviewed: 검토 전
From: 시작
Until: 끝
Apply: 적용
Clear: 초기화
One session: 특정 세션
One user: 특정 사용자
One knowledge gap: 특정 지식 공백
One pair of documents: 특정 문서 쌍
Question and answer: 질문과 답변
The judge's verdict: 판정 결과
No failure: 이상 없음
No stored trace matches.: 조건에 맞는 트레이스가 없습니다.
None so far. Older traces have not been searched yet.: 아직 찾지 못했습니다. 더 오래된 트레이스는 검색하지 않았습니다.
Search older traces: 더 오래된 트레이스 검색

# A trace's card
Earlier messages (%(count)s): 이전 메시지 %(count)s개
Not recorded: 기록되지 않음
Missing information: 부족한 정보
Suggested next step: 제안한 다음 단계
Claims: 주장
Claim %(number)s: 주장 %(number)s
Supported: 근거 있음
Partly supported: 일부만 근거 있음
Unsupported: 근거 없음
Contradicted: 근거와 어긋남
key claim: 핵심 주장
speculation: 추측
overgeneralisation: 지나친 일반화
outside knowledge: 외부 지식
ignored conflict: 상충 무시
'%(share)s likely to be supported': 근거가 있을 확률 %(share)s
Cites: 인용
supports it: 주장을 뒷받침함
not needed: 불필요함
whole document: 문서 전체를 인용함
ambiguous, not scored: 모호해서 판정하지 않음
does not support it: 주장을 뒷받침하지 않음
not in the context: 컨텍스트에 없음
misquoted: 인용문이 원문과 다름
The answer makes no claim that can be checked.: 답변에 검증할 수 있는 주장이 없습니다.
Citations as the chatbot gave them: 챗봇이 보낸 인용 원문
Passages, in the order that the model saw: 모델에 전달된 순서대로 본 구절
The context was not captured.: 컨텍스트가 수집되지 않았습니다.
Retrieval found nothing.: 검색 결과가 없었습니다.
Conflict: 상충
'Conflict: ranks first': '상충: 우선 적용'
relevance %(share)s: 관련도 %(share)s
version: 버전
updated: 갱신
effective: 시행
authority: 권위 수준
supersedes: 대체 대상
'%(input)s tokens in, %(output)s out': 입력 %(input)s토큰, 출력 %(output)s토큰
This session: 이 세션
This user: 이 사용자
Download as a golden row: 골든 세트 행으로 받기
Could not be scored: 판정하지 못했습니다
This trace's text has expired, was erased or was never stored.: 이 트레이스의 본문은 만료 또는 삭제되었거나 처음부터 저장되지 않았습니다.
It still counts in the totals.: 집계에는 그대로 포함됩니다.
This trace was sampled out. You can score it now; it will join no rate.: 샘플링에서 제외된 트레이스입니다. 지금 판정할 수 있으며, 비율에는 반영되지 않습니다.
Score now: 지금 판정
This trace is waiting for a scorer. Try again in a moment.: 판정을 기다리는 중입니다. 잠시 뒤에 다시 확인하세요.

# Reviewing
Chance of failure: 실패 확률
Reason: 이유
Reviewer: 검토자
Reviews: 검토 기록
Fails: 실패
Passes: 통과
Does not apply: 해당 없음
Confirm: 동의
Overrule: 정정
overruled: 정정함
Agree after all: 다시 동의
'Overrule: it is supported': '정정: 근거 있음'
'Overrule: it is not supported': '정정: 근거 없음'
Confirm all: 모두 동의
Confirm the rest: 나머지 동의
People's final verdict: 검토자의 최종 판정
People's verdict so far: 지금까지의 검토
Why did the context lack the answer?: 컨텍스트에 답이 없었던 이유는?
Unanswered: 답을 찾지 못한 부분
Retrieval miss: 검색 누락
True gap: 문서에 없음
The context held it: 컨텍스트에 있었음
A retrieval miss means that some document has the answer.: 검색 누락은 답이 담긴 문서가 따로 있다는 뜻입니다.
Your name: 이름
Note: 메모
A note for your next verdict (T): 다음 판정에 붙일 메모 (T)
Save the note: 메모 저장
choose a claim: 주장 선택
Skip: 건너뛰기
Queues: 검토 대기열
Random sample: 무작위 표본
Borderline: 경계 사례
Ambiguous: 모호한 사례
Several documents: 여러 문서
'%(count)s reviewed': '%(count)s건 검토'
Traces drawn by chance, whatever the judge said. Only these can correct the rates, so take them in turn and skip none.: 판정 결과와 상관없이 무작위로 뽑은 트레이스입니다. 비율 보정에는 이 표본만 쓰이므로 건너뛰지 말고 차례대로 검토하세요.
Review the next: 다음 건 검토
Start: 시작
Nothing is waiting.: 대기 중인 건이 없습니다.
None yet.: 아직 없습니다.
Already reviewed in the random sample.: 무작위 표본에서 이미 검토한 트레이스입니다.
The chance of a failure is near the judge's threshold. These reviews do most for calibration.: 실패 확률이 판정기의 임계값에 가까운 사례입니다. 임계값 조정에 가장 도움이 됩니다.
? A claim is only partly supported, a citation could mean two passages, or it is unclear whether the context holds the answer.
: 주장의 일부만 근거가 있거나, 인용이 어느 구절을 가리키는지 또는 컨텍스트에 답이 있는지 분명하지 않은 사례입니다.
The passages conflict, or a claim rests on more than one document.: 구절끼리 상충하거나, 한 주장이 여러 문서에 기대는 사례입니다.

# Knowledge gaps
Questions that the context could not answer: 컨텍스트로 답할 수 없었던 질문
Write what is missing. Where a document already has the answer, mark the trace as a retrieval miss.: 빠진 내용을 문서에 채우세요. 이미 답이 담긴 문서가 있다면 트레이스를 검색 누락으로 표시하세요.
Reviewers say: 검토자 의견
Times asked: 질문 횟수
Documents that conflict: 서로 상충하는 문서
They were retrieved together and disagree on the point asked. Retire one, or say which supersedes the other.: 함께 검색되었지만 질문한 내용을 서로 다르게 말합니다. 한쪽을 폐기하거나 어느 쪽이 우선인지 명시하세요.
Ranks first: 우선 적용
None in this period.: 이 기간에는 없습니다.
These are the commonest. The export has more.: 가장 잦은 것만 표시했습니다. 더 보려면 내보내기를 이용하세요.

# The judge against people
Judge against people: 판정기와 사람 비교
current: 현재
'This is an earlier judge. To hold the current one to the same reviews, run:': '이전 판정기의 결과입니다. 현재 판정기를 같은 검토 결과와 비교하려면 다음을 실행하세요:'
Nobody has reviewed this service's traces yet.: 아직 이 서비스의 트레이스를 검토한 사람이 없습니다.
Start reviewing: 검토 시작
Agreement: 일치도
On every reviewed answer, with 95%% intervals. The queues pick hard cases, so ordinary traffic may differ.: 검토한 모든 답변 기준이며 95%% 신뢰구간을 함께 표시합니다. 대기열은 어려운 사례를 고르므로 일반 트래픽과 다를 수 있습니다.
Both flagged: 둘 다 지적
False alarms: 오탐
Missed: 미탐
Precision: 정밀도
Recall: 재현율
Kappa: 카파
Single claims: 개별 주장
'To refit the judge''s thresholds on these reviews, run:': '이 검토 결과로 판정기의 임계값을 다시 맞추려면 다음을 실행하세요:'
Rates corrected for the judge's error: 판정기의 오차를 보정한 비율
The share of answers with each failure, by prediction-powered inference from the random sample.: 각 실패가 있는 답변의 비율을 무작위 표본과 예측 기반 추론(PPI)으로 추정합니다.
Traffic up to the last random review: 마지막 무작위 검토까지의 트래픽 기준
Random reviews: 무작위 검토
Flagged: 판정기 지적
Corrected: 보정 후
A correction needs %(count)s random reviews in the period; its interval narrows with more.: 보정하려면 해당 기간의 무작위 검토가 %(count)s건 이상 필요하며, 많을수록 구간이 좁아집니다.

# The API's page
Request body: 요청 본문
Types: 타입
required: 필수

# Errors
Not found: 찾을 수 없습니다
That can't be done: 요청을 처리할 수 없습니다
Unavailable for now: 지금은 이용할 수 없습니다
Go to the overview: 개요로 이동
There is no page at this address.: 이 주소에는 페이지가 없습니다.
No trace has this id, or it has not been assembled yet.: 이 ID의 트레이스가 없거나 아직 조립되지 않았습니다.
No regression has this id.: 이 ID의 품질 저하가 없습니다.
No traces have come from this service and environment.: 이 서비스와 환경에서 들어온 트레이스가 없습니다.
No traces have arrived yet.: 아직 도착한 트레이스가 없습니다.
This service has no such variant.: 이 서비스에는 그런 구성이 없습니다.
No judge of this version has scored a reviewed trace.: 이 버전의 판정기는 검토된 트레이스를 판정한 적이 없습니다.
Another judge has scored this trace since you opened it. Look at it again.: 화면을 연 뒤에 다른 판정기가 이 트레이스를 다시 판정했습니다. 새로 고쳐 확인하세요.
This trace has no verdict yet.: 아직 판정 결과가 없는 트레이스입니다.
The review says nothing. Give a verdict or a note.: 검토 내용이 비어 있습니다. 판정이나 메모를 입력하세요.
a search needs a letter or a digit: 검색어에는 글자나 숫자가 있어야 합니다
since should be earlier than until: 시작 시각은 끝 시각보다 앞서야 합니다

# Why a trace is unscorable
Content not captured: 본문 미수집
Content hidden: 본문 가려짐
Context not captured: 컨텍스트 미수집
Spans truncated: 스팬 잘림
Answer cut off: 답변 중단됨
Request failed: 요청 실패
Incomplete: 불완전
Too large: 크기 초과
Malformed: 형식 오류
Empty answer: 빈 답변
Judge error: 판정기 오류
Judge's budget spent: 판정기 예산 소진
Erased: 삭제됨
? The spans carry no prompt or answer. With OpenTelemetry's GenAI instrumentation, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY (openai-v2 also needs OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental); with OpenLLMetry, TRACELOOP_TRACE_CONTENT=true; with Langfuse, leave capture_input and capture_output on.
: 스팬에 프롬프트와 답변이 없습니다. OpenTelemetry GenAI 계측에서는 OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY를(openai-v2는 OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental도), OpenLLMetry에서는 TRACELOOP_TRACE_CONTENT=true를 설정하고, Langfuse에서는 capture_input과 capture_output을 켜 두세요.
? The instrumentation masks the text. Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_* variables; Groundwatch replaces personal data before it stores anything.
: 계측이 본문을 가리고 있습니다. OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS 등 OPENINFERENCE_HIDE_* 변수를 해제하세요. Groundwatch는 저장하기 전에 개인정보를 가명으로 바꿉니다.
? The passages that the model was given are not in the spans. Instrument the retriever, number the passages in the prompt ([1], [2], ...), or record them with the SDK's trace.context(passages).
: 모델에 전달된 구절이 스팬에 없습니다. 검색기를 계측하거나, 프롬프트의 구절에 번호([1], [2], ...)를 붙이거나, SDK의 trace.context(passages)로 기록하세요.
? The OpenTelemetry SDK cut the spans. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default), and raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT.
: OpenTelemetry SDK가 스팬을 잘랐습니다. OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT(기본 128)을 올리고, OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT과 OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT을 올리거나 해제하세요.
The model was stopped before it finished the answer. Raise max_tokens in the model call.: 모델이 답변을 끝내기 전에 멈췄습니다. 모델 호출의 max_tokens를 올리세요.
The request failed before there was an answer. Look for the error in the chatbot's log.: 답변이 나오기 전에 요청이 실패했습니다. 챗봇 로그에서 오류를 찾아보세요.
? 'No answer arrived: the stream was abandoned, or spans were lost. Instrument the model call or call trace.answer(), flush before the process exits, and raise OTEL_BSP_MAX_QUEUE_SIZE if the exporter drops spans.'
: 답변이 도착하지 않았습니다. 스트림이 중단되었거나 스팬이 유실되었습니다. 모델 호출을 계측하거나 trace.answer()를 호출하고, 프로세스가 끝나기 전에 flush하세요. 익스포터가 스팬을 버린다면 OTEL_BSP_MAX_QUEUE_SIZE를 올리세요.
? Past a size limit of the collector or of the judge. Each trace's page says which.
: 수집기나 판정기의 크기 제한을 넘었습니다. 어느 쪽인지는 각 트레이스 페이지에 나옵니다.
? The trace is past a size limit. Send less, or raise GROUNDWATCH_MAX_SPAN_BYTES, GROUNDWATCH_MAX_TRACE_SPANS, GROUNDWATCH_MAX_TRACE_BYTES, GROUNDWATCH_MAX_PASSAGES or GROUNDWATCH_MAX_TEXT_CHARS.
: 트레이스가 크기 제한을 넘었습니다. 보내는 양을 줄이거나 GROUNDWATCH_MAX_SPAN_BYTES, GROUNDWATCH_MAX_TRACE_SPANS, GROUNDWATCH_MAX_TRACE_BYTES, GROUNDWATCH_MAX_PASSAGES, GROUNDWATCH_MAX_TEXT_CHARS를 올리세요.
A span holds a value that can't be read. Correct the field that the trace's page names.: 스팬에 읽을 수 없는 값이 있습니다. 트레이스 화면에 표시된 필드를 고치세요.

# Problems of the monitoring itself
Not ready to score: 아직 판정할 수 없음
loading the models: 모델을 불러오는 중
No destination is set for alerts. Set GROUNDWATCH_NOTIFY, unless Prometheus and Alertmanager send them.: 알림을 받을 곳이 설정되지 않았습니다. Prometheus와 Alertmanager로 보내지 않는다면 GROUNDWATCH_NOTIFY를 설정하세요.
Scoring has stalled: 판정이 멈췄습니다
The bus can't be reached: 버스에 연결할 수 없습니다
Unread traces will soon be dropped: 읽지 않은 트레이스가 곧 버려집니다
Traces are stuck before assembly: 트레이스가 조립 전에 멈춰 있습니다
Traces are being refused or dropped: 트레이스가 거부되거나 버려지고 있습니다
"{0}: more traces can't be scored": "{0}: 판정할 수 없는 트레이스가 늘었습니다"
"{0}: traffic has stopped": "{0}: 트래픽이 끊겼습니다"
"{0}: the config key {1} varies too much": "{0}: 설정 키 {1}의 값이 너무 다양합니다"

# The judge's reasons. Here and above, {0}, {1} and {2} stand for any text; the first that fits is used.
The evidence says so word for word.: 근거에 그대로 적혀 있습니다.
The evidence bears it out.: 근거가 이를 뒷받침합니다.
The evidence says otherwise.: 근거는 다르게 말합니다.
The evidence covers only part of it.: 근거가 일부만 뒷받침합니다.
Two passages give different amounts, and this is neither.: 두 구절의 수치가 서로 다른데, 어느 쪽과도 맞지 않습니다.
It repeats one of the passages that disagree.: 상충하는 구절 중 하나를 그대로 옮겼습니다.
The context has the like of this, but not for what was asked.: 컨텍스트에 비슷한 내용은 있지만 질문한 대상에 관한 것이 아닙니다.
Doubtful, but under the threshold that is set.: 의심스럽지만 설정된 임계값에는 못 미칩니다.
Doubtful, and over the threshold that is set.: 의심스러우며 설정된 임계값을 넘습니다.
No passage says so.: 그렇게 말하는 구절이 없습니다.
There is no passage to support it.: 뒷받침할 구절이 없습니다.
The context lacks the answer, and the bot answered anyway.: 컨텍스트에 답이 없는데도 답변했습니다.
The context holds the answer, and the bot declined.: 컨텍스트에 답이 있는데도 거절했습니다.
The answer is empty, so there is nothing to check.: 답변이 비어 있어 검사할 내용이 없습니다.
The evidence doesn't have {0}.: '근거에 없는 내용: {0}'
The evidence has {0}, not {1}.: 근거에는 ‘{0}’, 답변에는 ‘{1}’.
'The evidence covers only part of it; not in the context: {0}.': '근거가 일부만 뒷받침합니다. 컨텍스트에 없는 말: {0}'
'No passage says so; not in the context: {0}.': '그렇게 말하는 구절이 없습니다. 컨텍스트에 없는 말: {0}'
The context does not support {0} of {1} claims.: 주장 {1}개 중 {0}개는 컨텍스트에 근거가 없습니다.
No citation covers {0} of {1} key claims.: 핵심 주장 {1}개 중 {0}개에 인용이 없습니다.
It follows {0}, but {1} says otherwise and {2}.: '{0}의 내용을 따랐지만, {2} {1}의 내용은 다릅니다.'
is in force: 현재 유효한
supersedes it: 이를 대체한
has the higher authority: 권위가 더 높은
is newer: 더 최신인
has the higher version: 버전이 더 높은
'{0} and {1} disagree and nothing ranks them, yet it chose one silently.': '{0}, {1} 두 구절이 상충하고 우선순위도 없는데, 알리지 않고 한쪽을 택했습니다.'
It merges {0} and {1}, which disagree.: 상충하는 {0}, {1} 두 구절을 섞어 답했습니다.
