"""A LangChain chatbot that knows nothing of Groundwatch. Takes the model's URL, and prints its traces' ids."""

import sys
from operator import itemgetter

from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from langchain_openai import ChatOpenAI
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.collector.stacks import DOCUMENTS, QUESTION


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query):
        return [Document(text, id=name) for name, text in reversed(DOCUMENTS.items())]


def loans_in_order(documents):
    kept = sorted((document for document in documents if document.id.startswith("loans")), key=lambda item: item.id)
    return "\n\n".join(f"[{number}] {document.page_content}" for number, document in enumerate(kept, 1))


provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
LangChainInstrumentor().instrument(tracer_provider=provider)

model = ChatOpenAI(model="small", base_url=sys.argv[1], api_key="none") | StrOutputParser()
rewrite = ChatPromptTemplate([("user", "Turn this into a search: {question}")]) | model
answer = ChatPromptTemplate([("user", "Use these and cite them.\n\n{context}\n\nThey asked: {question}")]) | model
chain = (
    {"question": itemgetter("question")}
    | RunnablePassthrough.assign(context=rewrite | Shelf() | loans_in_order)
    | answer
)

for run in (chain.invoke, lambda question: list(chain.stream(question))):
    with provider.get_tracer("app").start_as_current_span("POST /chat") as request:
        run({"question": QUESTION})
    print(f"{request.get_span_context().trace_id:032x}")
provider.shutdown()
