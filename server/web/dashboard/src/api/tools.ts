// The JSON of tools.proto.

export interface ToolAdvice {
  name: string;
  toolCount: number;
  tokens: number;
  calls: number;
  monthlyMicros: number;
  equivalentMonthlyMicros: number;
  verdict: string;
  evidence: string;
  spareSelector: string;
}

export interface ToolReport {
  days: number;
  hosts: number;
  tools: ToolAdvice[];
  servers: ToolAdvice[];
  remove: string[];
  monthlyMicros: number;
  equivalentMonthlyMicros: number;
}
