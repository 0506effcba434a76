# What each client ships.
#   optional: `tools scan` proposes these when they are never called. It keeps any tool not here.
#   core:     never proposed: reading, writing, editing, shell, search, and the client's own machinery.
#   implies:  a call to the key keeps the tools after it, whose use a transcript may not show.
# Claude Code's optional tools and implies table are those that rossoctl/cortex uses.

claude-code:
  optional: [Artifact, AskUserQuestion, BashOutput, CronCreate, CronDelete, CronList, DesignSync,
    EndConversation, EnterWorktree, ExitWorktree, KillShell, LSP, ListAgents, Monitor, NotebookEdit,
    PushNotification, ReportFindings, ScheduleWakeup, SendFeedback, SendMessage, SlashCommand,
    TaskOutput, TaskStop, WebFetch, WebSearch, Workflow]
  core: [Read, Write, Edit, MultiEdit, Bash, PowerShell, Glob, Grep, LS, ExitPlanMode, ToolSearch,
    DeferredToolPlaceholder]
  implies:
    Agent: [SendMessage, ListAgents, TaskOutput, TaskStop]
    Task: [SendMessage, ListAgents, TaskOutput, TaskStop]
    Monitor: [TaskOutput, TaskStop]
    Workflow: [TaskOutput, TaskStop]
    Bash: [BashOutput, KillShell]
    # The earlier names of the same tools.
    BashOutput: [TaskOutput]
    KillShell: [TaskStop]
    Artifact: [DesignSync]
    EnterWorktree: [ExitWorktree]
    CronCreate: [CronDelete, CronList]

# Names are given without their namespace.
codex:
  optional: [close_agent, create_goal, followup_task, get_goal, interrupt_agent, list_agent_models,
    list_agents, list_mcp_resource_templates, list_mcp_resources, read_mcp_resource, resume_agent,
    send_input, send_message, spawn_agent, update_goal, wait_agent]
  core: [exec, wait, exec_command, write_stdin, shell, shell_command, local_shell, apply_patch,
    view_image, tool_search]
  implies:
    spawn_agent: [close_agent, followup_task, interrupt_agent, list_agent_models, list_agents,
      resume_agent, send_input, send_message, wait_agent]
    create_goal: [get_goal, update_goal]
    get_goal: [update_goal]
    list_mcp_resources: [list_mcp_resource_templates, read_mcp_resource]
    read_mcp_resource: [list_mcp_resource_templates, list_mcp_resources]

gemini-cli:
  optional: [enter_plan_mode, google_web_search, invoke_agent, save_memory, web_fetch, write_todos]
  core: [read_file, read_many_files, write_file, replace, run_shell_command, list_directory, glob,
    grep_search, search_file_content, exit_plan_mode, complete_task]
  implies:
    google_web_search: [web_fetch]
    run_shell_command: [list_background_processes, read_background_output]

opencode:
  optional: [question, task, todoread, todowrite, webfetch, websearch]
  core: [read, write, edit, multiedit, apply_patch, patch, bash, glob, grep, list]
  implies:
    todowrite: [todoread]
    # Its name in version 2.
    subagent: [task]
