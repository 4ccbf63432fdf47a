"""Ask a gateway through OpenAI's own client, and print what came back as JSON.

Usage: openai_client.py BASE_URL TOKEN MESSAGE
"""

import json
import sys

import openai


def ask(base_url: str, token: str, message: str) -> dict[str, object]:
    client = openai.OpenAI(base_url=base_url, api_key=token, max_retries=0)
    with client.chat.completions.stream(
        model="openclaw", messages=[{"role": "user", "content": message}], stream_options={"include_usage": True}
    ) as stream:
        pieces = [event.delta for event in stream if event.type == "content.delta"]
        completion = stream.get_final_completion()
    return {
        "pieces": [piece for piece in pieces if piece],
        "completion": completion.to_dict(),
        "models": [model.id for model in client.models.list()],
    }


if __name__ == "__main__":
    try:
        print(json.dumps(ask(*sys.argv[1:])))
    except openai.APIError as error:
        print(json.dumps({"error": type(error).__name__, "message": error.message}))
