// One request to the server, and the ways in which it fails.

/** Its message can be shown. */
export class ApiError extends Error {
  constructor(
    message: string,
    /** A gRPC code's name, such as "ABORTED"; empty if the server gave none. */
    readonly code: string,
    /** The server was away or in trouble, so the same request may work later. */
    readonly isOutage: boolean,
  ) {
    super(message);
  }
}

export interface Options {
  token?: string;
  timeoutSeconds?: number;
  signal?: AbortSignal;
}

async function failureOf(response: Response): Promise<ApiError> {
  const { status, headers } = response;
  const isJson = headers.get("Content-Type")?.startsWith("application/json");
  const { error, code } = isJson ? await response.json() : { error: "", code: "" };
  // Without a code, the answer is that of something in front of the server.
  const isOutage = !code || status >= 500 || status === 429;
  return new ApiError(error || `The server answered ${status}.`, code ?? "", isOutage);
}

/** Rejects with an ApiError. The timeout also covers the answer's body. */
export async function post<Answer>(
  path: string,
  body: unknown,
  options: Options = {},
): Promise<Answer> {
  const { token, timeoutSeconds = 30, signal } = options;
  const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
  try {
    const response = await fetch(path, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        ...(token && { Authorization: `Bearer ${token}` }),
      },
      body: JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    if (!response.ok) throw await failureOf(response);
    return await response.json();
  } catch (error) {
    if (error instanceof ApiError) throw error;
    const cause = timeout.aborted ? "is not answering" : "cannot be reached";
    throw new ApiError(`The server ${cause}.`, "", true);
  }
}
